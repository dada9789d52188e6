package mcp

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestChoiceIsReusedOnlyBrieflyAndInACrowd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var choices recentChoices
		reused := func(at aim) bool {
			_, found, remember := choices.enter(at)
			defer choices.leave()
			remember(choice{})
			return found
		}
		want := func(when string, at aim, want bool) {
			t.Helper()
			if got := reused(at); got != want {
				t.Errorf("%s: reused is %v", when, got)
			}
		}
		at := aim{"echo", "tab"}
		for range crowdCalls - 1 {
			choices.enter(aim{})
		}
		want("at first", at, false)
		want("in a crowd", at, true)
		want("for another tab", aim{"echo", "other"}, false)
		choices.leave()
		want("with fewer calls", at, false)

		choices.enter(aim{})
		_, _, rememberLate := choices.enter(at)
		time.Sleep(choiceLifetime)
		want("in the next period", aim{"echo", "other"}, false)
		rememberLate(choice{})
		want("after a slow reading", at, false)
	})
}
