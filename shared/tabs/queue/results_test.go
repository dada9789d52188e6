package queue_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/tabwire/tabwire/shared/api/inflight"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/queue"
)

func TestLargeAnswersAndAFullBudget(t *testing.T) {
	t.Parallel()
	b := openBridge(t)
	defer openStream(t, b, "load").Close()
	budget := inflight.NewBudget(inflight.Small)
	reply, other := budget.Share(inflight.Holder{}), budget.Share(inflight.Holder{})
	ctx := inflight.WithReply(t.Context(), &reply)
	answer := func(id string) {
		_, err := b.Queue.Finish(tab.Subject, []byte(`{"commandId":"`+id+`","success":true,"data":"`+strings.Repeat("x", inflight.Small)+`"}`))
		must(t, err)
	}

	// The second question joins the first, which has its answer.
	must(t, b.Catalogs.Ask(ctx, "tab"))
	asked, err := b.Queue.Recent(ctx, queue.Filter{HiddenCaller: "nobody"})
	must(t, err)
	answer(asked.Commands[0].CommandID)
	must(t, b.Catalogs.Ask(ctx, "tab"))
	if err := other.AtLeast(2 * inflight.Small); err != nil {
		t.Fatalf("asking for a catalog kept a share: %v", err)
	}

	call, err := b.Queue.Submit(ctx, queue.Request{CommandRequest: wire.CommandRequest{ClientID: "tab", Action: "work"}})
	must(t, err)
	defer call.Close()
	answer(call.CommandID)
	brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	start := time.Now()
	if err := call.Wait(brief, queue.Forever); !fault.TooMany.Is(err) || time.Since(start) >= b.Config.Stall {
		t.Errorf("Wait() = %v after %s, want a refusal at the context's deadline", err, time.Since(start))
	}
}
