// Package sessions owns the sessions of the MCP versions that have them, and
// carries a host's reply to whichever instance asked for it.
package sessions

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/notify"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/mcp/sessions/internal/store"
)

// Store is the sessions in a database.
type Store struct {
	store    *store.Queries
	node     *notify.Node
	settings config.Gateway
	replied  notify.Topic
	waiters  sync.Map // request id → chan struct{}
}

// New returns the store.
func New(db postgres.Querier, node *notify.Node, settings config.Gateway) *Store {
	s := &Store{store: store.New(db), node: node, settings: settings}
	s.replied = node.NewTopic("replied", s.wake)
	return s
}

// Session is what a host said of itself in initialize.
type Session struct {
	ID           string
	Version      string
	Capabilities []byte
}

// Create gives a session its id, and stores it as a principal's.
func (s *Store) Create(ctx context.Context, principal string, session Session) (Session, error) {
	session.ID = rand.Text()
	err := s.store.Create(ctx, store.CreateParams{
		ID: session.ID, Principal: principal, Version: session.Version, Capabilities: session.Capabilities,
		IdleSeconds: s.settings.SessionIdle.Seconds(), OthersMax: int32(s.settings.MaxSessions - 1),
	})
	if err != nil {
		return session, fmt.Errorf("store an MCP session: %w", err)
	}
	return session, nil
}

// Use returns a principal's own session, and keeps it alive.
func (s *Store) Use(ctx context.Context, principal, id string) (Session, error) {
	gone := fault.NotFound.New("The MCP session is unknown or has expired: send initialize again")
	if wire.CheckName("", id) != nil {
		return Session{}, gone
	}
	row, err := s.store.Use(ctx, store.UseParams{ID: id, Principal: principal, IdleSeconds: s.settings.SessionIdle.Seconds()})
	switch {
	case postgres.NoRows(err):
		return Session{}, gone
	case err != nil:
		return Session{}, fmt.Errorf("read an MCP session: %w", err)
	case row.Principal != principal:
		return Session{}, fault.Forbidden.New("The MCP session belongs to someone else")
	}
	return Session{id, row.Version, row.Capabilities}, nil
}

// End deletes a session.
func (s *Store) End(ctx context.Context, session Session) error {
	return s.store.Delete(ctx, session.ID)
}

// Sweep deletes the sessions that have expired.
func (s *Store) Sweep(ctx context.Context) error { return s.store.Sweep(ctx) }
