package queue_test

import (
	"context"
	"testing"

	"github.com/tabwire/tabwire/shared/app/brokering"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/queue"
	"github.com/tabwire/tabwire/shared/tabs/streams"
)

func openStream(t *testing.T, a *brokering.App, loadID string) *streams.Stream {
	t.Helper()
	stream, err := a.Hub().Open(t.Context(), tab, streams.Options{ClientID: "tab", LoadID: loadID})
	must(t, err)
	return stream
}

func submit(t *testing.T, a *brokering.App) *queue.Call {
	t.Helper()
	call, err := a.Queue.Submit(t.Context(), queue.Request{CommandRequest: work("tab")})
	must(t, err)
	t.Cleanup(call.Close)
	return call
}

// The stream of a page that reloaded on a broken network still looks alive.
func TestStreamOfAnEarlierLoadNeverTakesOver(t *testing.T) {
	t.Parallel()
	a := openApp(t)
	defer openStream(t, a, "earlier").Close()
	openStream(t, a, "current").Close()
	if state := submit(t, a).State; state != wire.Queued {
		t.Errorf("the command is %s, want it to wait for the current load", state)
	}
}

// A runner that thaws finds requests of pages that have reloaded since.
func TestLateRequestOfAnEarlierLoadAbandonsNothing(t *testing.T) {
	t.Parallel()
	a := openApp(t)
	defer openStream(t, a, "current").Close()
	call := submit(t, a)

	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	if late, err := a.Hub().Open(gone, tab, streams.Options{ClientID: "tab", LoadID: "earlier"}); err == nil {
		late.Close()
	}
	if must(t, call.Wait(t.Context(), 0)); call.State != wire.Delivered {
		t.Errorf("the current load's command is %s, want it to stay delivered", call.State)
	}
}

func TestFrozenRunnerDoesNotLockATabOut(t *testing.T) {
	t.Parallel()
	a := openApp(t)
	openStream(t, a, "load").Close()
	err := a.DB.InBriefTx(t.Context(), func(tx postgres.Querier) error {
		_, err := tx.Exec(t.Context(), `SELECT FROM clients FOR NO KEY UPDATE`)
		must(t, err)
		openStream(t, a, "load").Close() // Meanwhile, on another connection.
		return nil
	})
	if !postgres.Unavailable(err) {
		t.Errorf("the runner thawed to %v, want an error that is worth a retry", err)
	}
}
