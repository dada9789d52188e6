package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/dpop"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/broker/internal/store"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

var sessionEnded = fault.Kind{Code: "session_ended", Status: http.StatusConflict}

func checkSessionID(id string) error { return wire.CheckID("The session's id", id) }

func (b *Broker) open(ctx context.Context, id string, request wire.LaunchRequest) (s session, err error) {
	settings := b.settings.Broker
	others, err := b.store.CountOtherRunning(ctx, id)
	if err != nil || others >= int64(b.settings.BrokerEntries) {
		return s, cmp.Or(err, b.settings.TooManyEntries("running sessions"))
	}
	fresh := wire.LaunchKeys{SecretURL: b.settings.BaseURL() + "/api/mcp/sessions/" + id + "/secret", Ticket: access.NewToken(wire.OAuthSecretPrefix)}
	if fresh.Holder, err = dpop.NewKey(settings); err != nil {
		return s, err
	}
	sealed, err := b.keyring.Seal(string(wire.Encode(fresh)))
	if err != nil {
		return s, err
	}
	now := time.Now()
	row, err := b.store.OpenLaunch(ctx, store.OpenLaunchParams{
		ID: id, PersonaID: request.PersonaID, SealedKeys: sealed,
		CeilingSeconds: settings.Ceiling.Seconds(), Leased: request.Lease, LeaseSeconds: settings.Lease.Seconds(),
	})
	switch {
	case postgres.NoRows(err):
		return s, b.whyNotRunning(ctx, id)
	case err != nil:
		return s, fmt.Errorf("open session %s: %w", id, err)
	case row.Tokens >= int64(b.settings.BrokerEntries):
		return s, b.settings.TooManyEntries("tokens of this session")
	}
	s = session{id: id, ceiling: now.Add(time.Duration(row.ExpiresInMs) * time.Millisecond), deadline: now.Add(issuerPatience)}
	s.keys, err = b.unsealKeys(row.SealedKeys)
	return s, err
}

func (b *Broker) unsealKeys(sealed string) (keys wire.LaunchKeys, err error) {
	text, err := b.keyring.Unseal(sealed)
	if err == nil {
		err = json.Unmarshal([]byte(text), &keys)
	}
	return keys, err
}

func (b *Broker) whyNotRunning(ctx context.Context, id string) error {
	switch found, err := b.Session(ctx, id); {
	case err != nil:
		return err
	case found.State == wire.SessionRunning:
		return fault.Conflict.New("Session %s runs as the persona %s", id, found.PersonaID)
	default:
		return sessionEnded.New("Session %s was ended by its %s: launch under a new id", id, found.EndReason)
	}
}

// RenewLease leaves a session that has no lease as it is.
func (b *Broker) RenewLease(ctx context.Context, id string) (lease wire.Lease, err error) {
	if err := checkSessionID(id); err != nil {
		return lease, err
	}
	row, err := b.store.RenewLease(ctx, store.RenewLeaseParams{ID: id, LeaseSeconds: b.settings.Broker.Lease.Seconds()})
	if postgres.NoRows(err) {
		return lease, b.whyNotRunning(ctx, id)
	}
	if lease.ExpiresInMs = row.ExpiresInMs; row.Leased {
		lease.LeaseMs = b.settings.Broker.Lease.Milliseconds()
	}
	return lease, err
}

// Sessions lists the running ones, newest first, and then perhaps the latest of the others.
func (b *Broker) Sessions(ctx context.Context, withEnded bool) ([]wire.Session, error) {
	return b.sessions(ctx, store.ListLaunchesParams{WithEnded: withEnded, Most: int64(b.settings.BrokerEntries)})
}

// Session is one of them.
func (b *Broker) Session(ctx context.Context, id string) (wire.Session, error) {
	if err := checkSessionID(id); err != nil {
		return wire.Session{}, err
	}
	found, err := b.sessions(ctx, store.ListLaunchesParams{Ids: []string{id}, Most: 1})
	if len(found) == 0 {
		return wire.Session{}, cmp.Or[error](err, fault.NotFound.New("No such session: %s", id))
	}
	return found[0], err
}

func (b *Broker) sessions(ctx context.Context, which store.ListLaunchesParams) ([]wire.Session, error) {
	rows, err := b.store.ListLaunches(ctx, which)
	sessions := make([]wire.Session, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		row, s := rows[i], &sessions[i]
		*s = wire.Session{
			ID: row.ID, PersonaID: row.PersonaID, State: wire.SessionRunning, CreatedAt: row.CreatedAt, ExpiresAt: row.ExpiresAt,
			EndReason: row.EndReason, PendingRevocations: int(row.PendingRevocations),
		}
		if row.EndReason != "" {
			s.State, s.EndedAt = wire.SessionEnded, row.EndsAt
		}
		err = json.Unmarshal(row.Servers, &s.Servers)
	}
	if err != nil {
		return nil, fmt.Errorf("read the sessions: %w", err)
	}
	return sessions, nil
}
