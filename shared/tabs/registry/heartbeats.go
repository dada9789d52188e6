package registry

import (
	"context"
	"sync"
	"time"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/registry/internal/store"
)

type heartbeat struct {
	subject  access.Subject
	clientID string
}

// Heartbeat notes that a client was heard from, and reports whether it is the
// principal's own. Another's id is refused, and one that is nobody's is ignored.
func (r *Registry) Heartbeat(who access.Principal, clientID string) (own bool, err error) {
	if err := checkID(clientID); err != nil {
		return false, err
	}
	client, err := r.heartbeats.Do(heartbeat{who.Subject, clientID}, 0)
	if err != nil || client.ID == "" {
		return false, err
	}
	err = mayBe(who.Subject, clientID, client.Owner, client.Admission)
	return err == nil, err
}

func storeHeartbeats(ctx context.Context, db postgres.Querier, beats []heartbeat) ([]store.HeartbeatRow, error) {
	ids, owners := make([]string, len(beats)), make([]string, len(beats))
	for i, beat := range beats {
		ids[i], owners[i] = beat.clientID, string(beat.subject)
	}
	rows, err := store.New(db).Heartbeat(ctx, store.HeartbeatParams{Ids: ids, Owners: owners})
	clients := make(map[string]store.HeartbeatRow, len(rows))
	for _, row := range rows {
		clients[row.ID] = row
	}
	inOrder := make([]store.HeartbeatRow, len(beats))
	for i, id := range ids {
		inOrder[i] = clients[id]
	}
	return inOrder, err
}

// Answered counts a result as a sign of life, at most once in a while.
func (r *Registry) Answered(who access.Principal, clientID string) {
	if r.noted.first(clientID) {
		_, _ = r.Heartbeat(who, clientID) // The next one makes up for a failure.
	}
}

const notedPeriod = 10 * time.Second

// noted is the clients that have answered in the current period.
type noted struct {
	mu      sync.Mutex // guards the fields below
	since   time.Time
	clients map[string]bool
}

func (n *noted) first(clientID string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if time.Since(n.since) > notedPeriod {
		n.since, n.clients = time.Now(), map[string]bool{}
	}
	first := !n.clients[clientID]
	n.clients[clientID] = true
	return first
}
