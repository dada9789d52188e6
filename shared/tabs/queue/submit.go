package queue

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/groupcommit"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/queue/internal/store"
)

// Request is a command to be sent.
type Request struct {
	wire.CommandRequest
	// Caller is the key of the principal that the command belongs to.
	Caller string
	// IdempotencyKey, if set, makes a repeat join the first command.
	IdempotencyKey string
	// Brief marks a result that nobody will come back for, although the caller does not wait.
	Brief bool
	// Ticket is the caller's own name for the command, for [Queue.CancelTicket].
	Ticket string
	// Audit, if set, is stored in the same commit.
	Audit *audit.Record
}

type submission struct {
	Request
	id          string
	hash        []byte
	localStream string
}

// Submit stores a command and sets it on its way. The call must be closed.
func (q *Queue) Submit(ctx context.Context, request Request) (*Call, error) {
	if err := q.complete(&request); err != nil {
		return nil, err
	}
	s := submission{Request: request, id: wire.NewID()}
	if s.IdempotencyKey != "" {
		s.hash = request.fingerprint()
	}
	// Watching first, since the result may be here before the commit's own reply.
	call, err := q.watch(ctx, s.id, s.Caller, s.Waits())
	if err != nil {
		return nil, err
	}
	row, err := q.insert(s)
	if err == nil && row.Stored {
		call.Command = Command{now: row.Now, Command: wire.Command{
			CommandID: s.id, ClientID: s.ClientID, Action: s.Action, State: wire.Queued,
			CreatedAt: row.Now, Deadline: row.Now + s.TimeoutMs,
		}}
		call.AwaitsClient = s.Queue && !row.Connected
		if row.Direct {
			call.State = wire.Delivered
		}
		return call, nil
	}
	call.Close()
	if postgres.InDoubt(err) {
		return nil, fault.Unavailable.New("The database stopped answering, so the command may have been stored and may run. " +
			"Fetch it by its id, or repeat the request only with its Idempotency-Key").About(s.id)
	}
	if s.Audit != nil {
		s.Audit.CommandID = "" // No such command was stored.
	}
	if err != nil {
		return nil, fmt.Errorf("store a command: %w", err)
	}
	return q.joinOrRefuse(ctx, s, row.Reachable)
}

// complete checks a request and fills in its defaults.
func (q *Queue) complete(r *Request) error {
	if r.ClientID == "" || r.Action == "" {
		return fault.BadRequest.New("clientId and action are required")
	}
	if wire.Absent(r.Args) {
		r.Args = json.RawMessage("{}")
	}
	if !wire.IsObject(r.Args) {
		return fault.BadRequest.New("args must be an object")
	}
	if wire.IsBackupAction(r.Action) {
		r.Args = withoutToken(r.Args)
	}
	longest := q.limits.Timeout.Milliseconds()
	if r.TimeoutMs < 0 || r.TimeoutMs > longest {
		return fault.BadRequest.New("timeoutMs must be between 1 and %d (TABWIRE_MAX_TIMEOUT)", longest)
	}
	if r.Queue {
		r.TimeoutMs = cmp.Or(r.TimeoutMs, longest)
	}
	r.TimeoutMs = cmp.Or(r.TimeoutMs, min(wire.CommandTimeout.Milliseconds(), longest))
	return cmp.Or(
		wire.CheckName("clientId", r.ClientID),
		wire.CheckName("action", r.Action),
		wire.CheckName("Idempotency-Key", r.IdempotencyKey),
	)
}

// fingerprint is the same for requests that differ only in spacing or in spelling out a default.
func (r Request) fingerprint() []byte {
	r.Wait = new(r.Waits())
	digest := sha256.Sum256(wire.Encode(r.CommandRequest))
	return digest[:]
}

// insert commits the command, and then tells the stream that is to carry it.
func (q *Queue) insert(s submission) (store.SubmitRow, error) {
	outbox := q.localOutbox(s.ClientID)
	if outbox != nil {
		s.localStream = outbox.streamID
	}
	var rider groupcommit.Rider
	if s.Audit != nil {
		rider = s.Audit.StartWith(s.ClientID, s.id)
	}
	row, err := q.submits.DoWith(s, len(s.Args), rider)
	switch {
	case err != nil && outbox != nil:
		outbox.doubt()
	case err != nil || !row.Stored:
	case row.Direct:
		outbox.put(Delivery{
			CommandID: s.id, Action: s.Action, Args: s.Args,
			Deadline: row.Now + s.TimeoutMs, expires: time.Now().Add(millis(s.TimeoutMs)),
		})
	case row.Connected:
		q.due.Hint(row.InstanceID, row.StreamID)
	}
	return row, err
}

func (q *Queue) storeSubmissions(ctx context.Context, db postgres.Querier, batch []submission) ([]store.SubmitRow, error) {
	p := store.SubmitParams{Waiter: q.node.ID}
	ahead := map[string]int{} // The statement cannot see its own rows when it counts.
	for _, s := range batch {
		p.Ids = append(p.Ids, s.id)
		p.ClientIds = append(p.ClientIds, s.ClientID)
		p.Callers = append(p.Callers, s.Caller)
		p.IdempotencyKeys = append(p.IdempotencyKeys, s.IdempotencyKey)
		p.RequestHashes = append(p.RequestHashes, s.hash)
		p.Tickets = append(p.Tickets, s.Ticket)
		p.Actions = append(p.Actions, s.Action)
		p.Args = append(p.Args, s.Args)
		p.TimeoutsMs = append(p.TimeoutsMs, s.TimeoutMs)
		p.AwaitsClient = append(p.AwaitsClient, s.Queue)
		p.Detached = append(p.Detached, !s.Brief && (!s.Waits() || millis(s.TimeoutMs) > q.limits.Wait))
		p.LocalStreams = append(p.LocalStreams, s.localStream)
		p.Room = append(p.Room, int64(q.limits.Unfinished-ahead[s.ClientID]))
		ahead[s.ClientID]++
	}
	rows, err := store.New(db).Submit(ctx, p)
	inOrder := make([]store.SubmitRow, len(batch))
	for _, row := range rows {
		inOrder[row.N-1] = row
	}
	return inOrder, err
}

// joinOrRefuse deals with a request that was not stored. A repeat joins the
// first command, whatever has become of the client since.
func (q *Queue) joinOrRefuse(ctx context.Context, s submission, reachable bool) (*Call, error) {
	if s.IdempotencyKey != "" {
		first, err := q.store.FindByKey(ctx, store.FindByKeyParams{Caller: s.Caller, IdempotencyKey: s.IdempotencyKey})
		switch {
		case postgres.NoRows(err):
		case err != nil:
			return nil, fmt.Errorf("look up an idempotency key: %w", err)
		case !bytes.Equal(first.RequestHash, s.hash):
			return nil, fault.Conflict.New("This Idempotency-Key was used with a different request").About(first.ID)
		default:
			return q.Join(ctx, s.Caller, first.ID, s.Waits())
		}
	}
	if !reachable {
		return nil, notConnected(s.ClientID)
	}
	return nil, fault.TooMany.New("Client %s has %d unfinished commands already (TABWIRE_MAX_UNFINISHED_COMMANDS)",
		s.ClientID, q.limits.Unfinished)
}
