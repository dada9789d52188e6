package tools

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/tabwire/tabwire/shared/api/inflight"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/queue"
	"github.com/tabwire/tabwire/shared/tabs/tools/internal/store"
)

// Caller is the principal key of the list-tools commands that the server sends itself.
const Caller = "tabwire:catalogs"

const (
	// refreshWait is how long after a question was sent a listing still waits for its answer.
	refreshWait = time.Second
	// askAgain is how often a tab that does not answer is asked.
	askAgain = wire.CommandTimeout
)

// Ask has a tab that does not push its catalog send it. [Catalogs.Answered] gets the answer.
func (c *Catalogs) Ask(ctx context.Context, clientID string) error {
	if err := c.store.MarkStale(ctx, clientID); err != nil {
		return fmt.Errorf("mark the tools of %s stale: %w", clientID, err)
	}
	rows, err := c.store.Get(ctx, []string{clientID})
	if err != nil {
		return fmt.Errorf("read the tools of %s: %w", clientID, err)
	}
	ctx = inflight.WithReply(ctx, nil)                       // No answer is kept, and a socket's reply would hold its share until it closes.
	if call, err := c.ask(ctx, rows[0], false); err == nil { // Otherwise the next listing asks.
		call.Close()
	}
	return nil
}

// ask sends list-tools. The idempotency key makes all who find the same copy
// stale, on any instance, share one question.
func (c *Catalogs) ask(ctx context.Context, stale store.GetRow, waits bool) (*queue.Call, error) {
	key := fmt.Sprintf("%x/%d/%d", sha256.Sum256([]byte(stale.ClientID)), stale.Revision, stale.Now/askAgain.Milliseconds())
	call, err := c.queue.Submit(ctx, queue.Request{
		CommandRequest: wire.CommandRequest{ClientID: stale.ClientID, Action: wire.ActionListTools, Wait: new(false)},
		Caller:         Caller, IdempotencyKey: key, Brief: true,
	})
	if err != nil || !waits || call.State.Ended() || call.Age() >= refreshWait {
		return call, err
	}
	defer call.Close()
	return c.queue.Join(ctx, Caller, call.CommandID, true)
}

// refresh replaces the tools of those stale catalogs whose tabs answer in time.
func (c *Catalogs) refresh(ctx context.Context, stale map[*wire.Catalog]store.GetRow) {
	ctx, cancel := context.WithTimeout(ctx, refreshWait)
	defer cancel()
	var asking sync.WaitGroup
	for catalog, row := range stale {
		asking.Go(func() {
			call, err := c.ask(ctx, row, true)
			if err != nil {
				return
			}
			defer call.Close()
			if left := refreshWait - call.Age(); left > 0 && call.Wait(ctx, left) != nil {
				return
			}
			if call.Err() == nil {
				catalog.Tools = c.toolsIn(call.Result)
			}
		})
	}
	asking.Wait()
}

func (c *Catalogs) toolsIn(result []byte) []wire.Tool {
	var answer wire.Result
	_ = json.Unmarshal(result, &answer)
	return Listed(c.limits, answer)
}

// Listed keeps what it can of an answer to list-tools, since the tab would not
// hear of a refusal. A tab that fails to list its tools has none.
func Listed(limits config.Limits, answer wire.Result) []wire.Tool {
	var data struct {
		Tools json.RawMessage `json:"tools"`
	}
	_ = json.Unmarshal(answer.Data, &data)
	tools, _ := parse(limits, data.Tools)
	return tools
}
