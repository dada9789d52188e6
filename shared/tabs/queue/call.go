package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tabwire/tabwire/shared/api/inflight"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/queue/internal/store"
)

// Call is a caller's hold on a command. Closing it cancels nothing.
type Call struct {
	Command
	// AwaitsClient is set if this very call stored the command, as queued for a client that was not connected.
	AwaitsClient bool

	queue    *Queue
	id       string
	caller   string
	readAt   time.Time
	answered chan answer     // the result was committed by this process
	changed  chan struct{}   // the row is worth reading again
	release  func()          // nil if the caller does not wait
	reply    *inflight.Share // where a large result has yet to be counted
	patience time.Duration   // for room there
	gone     <-chan struct{} // ends that patience
}

type answer struct {
	state   wire.CommandState
	result  []byte
	endedAt int64
}

func (q *Queue) watch(ctx context.Context, id, caller string, waits bool) (*Call, error) {
	call := &Call{queue: q, id: id, caller: caller, readAt: time.Now(), answered: make(chan answer, 1), changed: make(chan struct{}, 1)}
	call.reply = inflight.ReplyIn(ctx)
	q.mu.Lock()
	if q.drained != nil {
		q.mu.Unlock()
		return nil, fault.Unavailable.New("This server is stopping")
	}
	q.calls[id] = append(q.calls[id], call)
	q.mu.Unlock()
	if waits {
		call.release = q.node.Hold()
	}
	return call, nil
}

// Close stops watching the command.
func (c *Call) Close() {
	q := c.queue
	q.mu.Lock()
	removeFrom(q.calls, c.id, c)
	q.noteDrainedLocked()
	q.mu.Unlock()
	if c.release != nil {
		c.release()
	}
}

func (q *Queue) wakeCalls(commandID string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, call := range q.calls[commandID] {
		signal(call.changed)
	}
}

func (q *Queue) answerCalls(commandID string, a answer) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, call := range q.calls[commandID] {
		select {
		case call.answered <- a:
		default:
		}
	}
}

// Join finds one of the caller's commands. waits says whether [Call.Wait] will follow.
func (q *Queue) Join(ctx context.Context, caller, commandID string, waits bool) (*Call, error) {
	if err := wire.CheckName("The command id", commandID); err != nil {
		return nil, err
	}
	call, err := q.watch(ctx, commandID, caller, waits)
	if err != nil {
		return nil, err
	}
	if waits {
		err = q.store.TakeOverWait(ctx, store.TakeOverWaitParams{ID: commandID, Caller: caller, Waiter: q.node.ID})
	}
	if err == nil {
		err = call.reload()
	}
	if err != nil {
		call.Close()
		return nil, err
	}
	return call, nil
}

// overdueRecheck is the pause before reading again a command that the database
// does not yet count as past its deadline.
const overdueRecheck = 10 * time.Millisecond

// Wait returns when the command has ended, or when limit, ctx's deadline or
// the longest allowed wait has passed. It outlasts a database outage until the deadline.
func (c *Call) Wait(ctx context.Context, limit time.Duration) error { return c.WaitOr(ctx, limit, nil) }

// WaitOr is [Call.Wait] that also calls enough at each reading of the command, and returns if it says so.
func (c *Call) WaitOr(ctx context.Context, limit time.Duration, enough func() bool) error {
	defer c.noteUnanswered(c.State)
	c.patience, c.gone = c.queue.limits.Stall, ctx.Done() // By then the replies that nobody reads are gone.
	remaining := millis(c.Deadline-c.now) - time.Since(c.readAt)
	deadline, overdue := time.NewTimer(remaining), false
	defer deadline.Stop()
	giveUp := time.NewTimer(min(limit, c.queue.limits.Wait))
	defer giveUp.Stop()

	for (enough == nil || !enough()) && !c.State.Ended() {
		select {
		case a := <-c.answered:
			if !c.makeRoom(len(a.result), 0) {
				break // It waits in the database instead.
			}
			if len(c.changed) > 0 && enough != nil {
				_ = c.reload() // For the last reports of progress.
			}
			c.State, c.Result, c.EndedAt = a.state, a.result, a.endedAt
			continue
		case <-c.changed:
		case <-deadline.C:
			overdue = true
			deadline.Reset(overdueRecheck)
		case <-giveUp.C:
			return c.reload()
		case <-c.queue.closed:
			return fault.Closed.New("Control plane closed").About(c.id)
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) { // A Lambda's time is up.
				return c.reload()
			}
			return ctx.Err()
		}
		if err := c.reload(); err != nil && (overdue || !fault.Unavailable.Is(err)) {
			return err
		}
	}
	return nil
}

// Forever is a limit for [Call.Wait] that leaves only the longest allowed wait.
const Forever = time.Duration(1<<63 - 1)

func (c *Call) reload() error {
	row, err := c.queue.loads.Do(c.id, 0)
	if err == nil {
		row, err = c.withResult(row)
	}
	switch {
	case postgres.Unavailable(err):
		return postgres.Outage().About(c.id)
	case err != nil:
		return fmt.Errorf("read command %s: %w", c.id, err)
	case row == nil || row.Caller != c.caller:
		return fault.NotFound.New("No such command: %s. Finished commands are erased after an hour, or a day if nobody waited", c.id)
	}
	c.Command, c.readAt = commandOf(row), time.Now()
	return nil
}

// settleAndLoad ends overdue commands as it reads them, so no outcome depends on the sweep.
func settleAndLoad(ctx context.Context, db postgres.Querier, ids []string) ([]*store.GetRow, error) {
	queries, byID := store.New(db), make(map[string]*store.GetRow, len(ids))
	load := func(ids []string) (unfinished []string, err error) {
		rows, err := queries.Get(ctx, store.GetParams{Ids: ids, ResultBytesMax: inflight.Small})
		for i, row := range rows {
			if byID[row.ID] = &rows[i]; row.EndedAt == 0 {
				unfinished = append(unfinished, row.ID)
			}
		}
		return unfinished, err
	}
	unfinished, err := load(ids)
	if err == nil && len(unfinished) > 0 {
		var settled []string
		if settled, err = queries.Settle(ctx, unfinished); err == nil && len(settled) > 0 {
			_, err = load(settled)
		}
	}
	inOrder := make([]*store.GetRow, len(ids))
	for i, id := range ids {
		inOrder[i] = byID[id]
	}
	return inOrder, err
}
