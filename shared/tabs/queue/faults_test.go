package queue_test

import (
	"context"
	"testing"

	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/queue"
	"github.com/tabwire/tabwire/shared/tabs/streams"
)

func openStream(t *testing.T, b *bridge.Bridge, loadID string) *streams.Stream {
	t.Helper()
	stream, err := b.Streams.Open(t.Context(), tab, streams.Options{ClientID: "tab", LoadID: loadID})
	must(t, err)
	return stream
}

func submit(t *testing.T, b *bridge.Bridge) *queue.Call {
	t.Helper()
	call, err := b.Queue.Submit(t.Context(), queue.Request{CommandRequest: wire.CommandRequest{ClientID: "tab", Action: "work"}})
	must(t, err)
	t.Cleanup(call.Close)
	return call
}

// The stream of a page that reloaded on a broken network still looks alive.
func TestStreamOfAnEarlierLoadNeverTakesOver(t *testing.T) {
	t.Parallel()
	b := openBridge(t)
	defer openStream(t, b, "earlier").Close()
	openStream(t, b, "current").Close()
	if state := submit(t, b).State; state != wire.Queued {
		t.Errorf("the command is %s, want it to wait for the current load", state)
	}
}

// A runner that thaws finds requests of pages that have reloaded since.
func TestLateRequestOfAnEarlierLoadAbandonsNothing(t *testing.T) {
	t.Parallel()
	b := openBridge(t)
	defer openStream(t, b, "current").Close()
	call := submit(t, b)

	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	if late, err := b.Streams.Open(gone, tab, streams.Options{ClientID: "tab", LoadID: "earlier"}); err == nil {
		late.Close()
	}
	if must(t, call.Wait(t.Context(), 0)); call.State != wire.Delivered {
		t.Errorf("the current load's command is %s, want it to stay delivered", call.State)
	}
}

func TestFrozenRunnerDoesNotLockATabOut(t *testing.T) {
	t.Parallel()
	b := openBridge(t)
	openStream(t, b, "load").Close()
	err := b.DB.InBriefTx(t.Context(), func(tx postgres.Querier) error {
		_, err := tx.Exec(t.Context(), `SELECT FROM clients FOR NO KEY UPDATE`)
		must(t, err)
		openStream(t, b, "load").Close() // Meanwhile, on another connection.
		return nil
	})
	if !postgres.Unavailable(err) {
		t.Errorf("the runner thawed to %v, want an error that is worth a retry", err)
	}
}
