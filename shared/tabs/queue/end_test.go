package queue_test

import (
	"slices"
	"testing"

	"github.com/tabwire/tabwire/shared/tabs/queue"
)

func TestOneBatchCountsOnlyTheOwnersFirstResults(t *testing.T) {
	t.Parallel()
	a := openApp(t)
	defer openStream(t, a, "load").Close()
	first, second := submit(t, a), submit(t, a)
	counted, err := queue.StoreTogether(t.Context(), a.DB,
		queue.Result{CommandID: first.CommandID, From: "origin:https://other.example", Text: "forged"},
		queue.Result{CommandID: second.CommandID, From: tab.Subject, Text: "second"},
		queue.Result{CommandID: first.CommandID, From: tab.Subject, Text: "first"},
		queue.Result{CommandID: second.CommandID, From: tab.Subject, Text: "repeated"},
	)
	must(t, err)
	if want := []bool{false, true, true, false}; !slices.Equal(counted, want) {
		t.Errorf("counted %v, want %v", counted, want)
	}
	for want, call := range map[string]*queue.Call{"first": first, "second": second} {
		must(t, call.Wait(t.Context(), 0))
		if string(call.Result) != want {
			t.Errorf("stored %q, want %q", call.Result, want)
		}
	}
}
