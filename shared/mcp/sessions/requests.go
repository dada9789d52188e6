package sessions

import (
	"context"
	"fmt"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/mcp/sessions/internal/store"
)

const pollInterval = time.Second

// Request calls send with a new request id, and returns the reply that the session's host posts for that id, to any
// instance. It calls keepWaiting about once a second, and returns a nil reply once that returns false.
func (s *Store) Request(
	ctx context.Context, session Session, send func(id string) error, keepWaiting func() bool,
) ([]byte, error) {
	id := wire.NewID()
	replied := make(chan struct{}, 1)
	s.waiters.Store(id, replied)
	defer s.waiters.Delete(id)
	release := s.node.Hold()
	defer release()

	err := s.store.CreateRequest(ctx, store.CreateRequestParams{ID: id, SessionID: session.ID, Waiter: s.node.ID})
	if err != nil {
		return nil, fmt.Errorf("store a request to an MCP host: %w", err)
	}
	// If this fails, the row is deleted with its session.
	defer func() { _ = s.store.DeleteRequest(context.WithoutCancel(ctx), id) }()
	if err := send(id); err != nil {
		return nil, err
	}
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-replied:
		case <-time.After(pollInterval):
		}
		reply, err := s.store.GetReply(ctx, id)
		switch {
		case postgres.NoRows(err):
			return nil, fault.NotFound.New("The MCP session ended before the host answered")
		case err != nil && !postgres.Unavailable(err):
			return nil, fmt.Errorf("read an MCP host's reply: %w", err)
		case reply != nil || !keepWaiting():
			return reply, nil
		}
	}
}

// Reply stores a host's reply. It drops a reply that nobody is waiting for.
func (s *Store) Reply(ctx context.Context, session Session, requestID string, reply []byte) error {
	if err := wire.CheckName("id", requestID); err != nil {
		return err
	}
	waiter, err := s.store.StoreReply(ctx, store.StoreReplyParams{ID: requestID, SessionID: session.ID, Reply: reply})
	if err != nil && !postgres.NoRows(err) {
		return fmt.Errorf("store an MCP host's reply: %w", err)
	}
	s.replied.Hint(waiter, requestID)
	return nil
}

func (s *Store) wake(requestID string) {
	if replied, found := s.waiters.Load(requestID); found {
		select {
		case replied.(chan struct{}) <- struct{}{}:
		default:
		}
	}
}
