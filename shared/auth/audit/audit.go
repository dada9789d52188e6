// Package audit owns the record of who did what. A row never holds arguments
// or results, only a keyed hash of the one and the size of the other.
package audit

import (
	"context"
	"encoding/hex"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit/internal/store"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/groupcommit"
	"github.com/tabwire/tabwire/shared/db/keyring"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	// Started stays on the row of a call whose process died.
	Started       Outcome = "started"
	OK            Outcome = "ok"
	Failed        Outcome = "error"
	Denied        Outcome = "denied"
	InputRequired Outcome = "input_required"
	// Running is a call that was answered with a handle.
	Running Outcome = "running"
	// Abandoned is a call whose caller hung up.
	Abandoned Outcome = "abandoned"
)

// OutcomeOf classifies a call by its error.
func OutcomeOf(err error) Outcome {
	problem, known := errors.AsType[*fault.Error](err)
	switch {
	case err == nil:
		return OK
	case errors.Is(err, context.Canceled):
		return Abandoned
	case known && problem.Status == http.StatusForbidden:
		return Denied
	case fault.StillRunning.Is(err):
		return Running
	default:
		return Failed
	}
}

// Trail writes and reads the rows.
type Trail struct {
	store    *store.Queries
	rows     *groupcommit.Lane[wire.AuditEntry, struct{}]
	mac      keyring.MAC
	settings config.Config
	log      *slog.Logger
}

// New returns a trail whose rows share the commits of a writer.
func New(db postgres.Querier, writer *groupcommit.Writer, keys *keyring.Keyring, settings config.Config, log *slog.Logger) *Trail {
	return &Trail{store: store.New(db), rows: groupcommit.NewLane(writer, write), mac: keys.MAC("audit"), settings: settings, log: log}
}

// Record is the row of one call in progress. Its fields are filled in as they become known.
type Record struct {
	wire.AuditEntry

	trail   *Trail
	request context.Context // for the log alone: a row is written even if its caller has gone
	began   time.Time
	started bool
}

// Begin stores nothing yet.
func (t *Trail) Begin(ctx context.Context, who access.Principal, via, tool string) *Record {
	return &Record{trail: t, request: ctx, began: time.Now(), AuditEntry: wire.AuditEntry{
		ID: nextID(), Via: via, Tool: tool, Outcome: string(Started),
		Subject: string(who.Subject), Client: who.App, ActingSubject: who.ActingSubject, ActingClient: who.ActingApp,
	}}
}

// HashArguments lets equal arguments be recognized. The key keeps short ones from being guessed.
func (r *Record) HashArguments(arguments []byte) {
	r.ArgumentsHash = hex.EncodeToString(r.trail.mac(arguments)[:16])
}

// Start stores the row before a change is made, so that none goes unrecorded.
func (r *Record) Start() error {
	_, err := r.trail.rows.Do(r.AuditEntry, 0)
	r.started = err == nil
	return err
}

// StartWith is [Record.Start] in the same commit as the command that the call sends.
func (r *Record) StartWith(clientID, commandID string) groupcommit.Rider {
	r.Target, r.CommandID, r.started = clientID, commandID, true
	return r.trail.rows.Rider(r.AuditEntry)
}

// End completes the row, or stores it if it was never started.
func (r *Record) End(outcome Outcome, size int) {
	r.LatencyMs, r.Size = time.Since(r.began).Milliseconds(), int64(size)
	r.Outcome = string(outcome)
	t := r.trail
	done := func(err error) {
		if err != nil {
			t.log.WarnContext(r.request, "an audit row is missing or incomplete", "id", r.ID, "tool", r.Tool, "outcome", outcome, "error", err)
		}
	}
	// A runner keeps nobody waiting for a row that exists already. A Lambda may be frozen once it has replied.
	if r.started && t.settings.Platform == config.Runner {
		t.rows.Later(r.AuditEntry, done)
		return
	}
	_, err := t.rows.Do(r.AuditEntry, 0)
	done(err)
}

// Flush returns once the completions that are on their way have been written.
func (t *Trail) Flush() { t.rows.Flush() }

func write(ctx context.Context, db postgres.Querier, entries []wire.AuditEntry) ([]struct{}, error) {
	var p store.WriteParams
	for _, e := range entries {
		p.Ids = append(p.Ids, e.ID)
		p.Vias = append(p.Vias, e.Via)
		p.Subjects = append(p.Subjects, e.Subject)
		p.Clients = append(p.Clients, e.Client)
		p.ActingSubjects = append(p.ActingSubjects, e.ActingSubject)
		p.ActingClients = append(p.ActingClients, e.ActingClient)
		p.Tools = append(p.Tools, storable(e.Tool))
		p.Commands = append(p.Commands, storable(e.Command))
		p.Targets = append(p.Targets, storable(e.Target))
		p.CommandIds = append(p.CommandIds, storable(e.CommandID))
		p.ArgumentsHashes = append(p.ArgumentsHashes, e.ArgumentsHash)
		p.Outcomes = append(p.Outcomes, e.Outcome)
		p.LatenciesMs = append(p.LatenciesMs, e.LatencyMs)
		p.Sizes = append(p.Sizes, e.Size)
	}
	return make([]struct{}, len(entries)), store.New(db).Write(ctx, p)
}

// storable fits a caller's text into a column, since a call that is refused for a bad name is recorded too.
func storable(name string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(name[:min(len(name), wire.NameBytesMax)], "\x00", "\uFFFD"), "\uFFFD")
}
