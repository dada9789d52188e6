package registry

import (
	"cmp"
	"context"
	"slices"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/registry/internal/store"
)

// The values of clients.admission.
const (
	pending  = "pending"
	admitted = "admitted"
	revoked  = "revoked"
)

// asClient runs work with the client's row locked, if the principal may be that client.
// It returns the status to tell the tab.
func (r *Registry) asClient(
	ctx context.Context, who access.Principal, clientID string, work func(*store.Queries) error,
) (string, error) {
	if err := cmp.Or(checkID(clientID), who.Subject.CheckClientID(clientID)); err != nil {
		return "", err
	}
	var row store.LockClientRow
	var isNew bool
	err := r.db.InBriefTx(ctx, func(tx postgres.Querier) (err error) {
		q := store.New(tx)
		row, isNew, err = r.claimID(ctx, q, who, clientID)
		if err != nil {
			return err
		}
		if err := checkOwner(who.Subject, clientID, row.Owner, row.Admission); err != nil {
			return err
		}
		return work(q)
	})
	if err != nil || row.Admission != pending {
		return wire.StatusOK, err
	}
	if isNew && r.onPending != nil {
		r.onPending(clientID, who.Origin)
	}
	return wire.StatusPending, nil
}

// checkOwner is the rule that an id belongs to the subject that first used it.
func checkOwner(subject access.Subject, clientID, owner, admission string) error {
	if string(subject) != owner {
		return fault.ClientTaken.New("Client id %s belongs to another credential or origin", clientID)
	}
	if admission == revoked {
		return fault.ClientRevoked.New("Client %s was revoked: `tabwire clients approve` lets it back in", clientID)
	}
	return nil
}

// OwnerFor returns the subject that a client's data belongs to, if the principal may add to that data.
// The admin may, and so may the client itself once it is let in.
func (r *Registry) OwnerFor(ctx context.Context, who access.Principal, clientID string) (access.Subject, error) {
	row, err := r.store.GetClient(ctx, clientID)
	isUnknown := postgres.NoRows(err)
	switch {
	case err != nil && !isUnknown:
		return "", err
	case who.Has(access.ScopeAdmin):
		return cmp.Or(access.Subject(row.Owner), who.Subject), nil
	case isUnknown:
		return "", fault.Forbidden.New("Client %s must register first", clientID)
	case row.State == pending:
		return "", fault.Forbidden.New("Client %s awaits `tabwire clients approve`", clientID)
	}
	return who.Subject, checkOwner(who.Subject, clientID, row.Owner, row.State)
}

// claimID locks the client's row, first making it the principal's if the id is free.
func (r *Registry) claimID(
	ctx context.Context, q *store.Queries, who access.Principal, clientID string,
) (row store.LockClientRow, isNew bool, err error) {
	row, err = q.LockClient(ctx, clientID)
	if postgres.NoRows(err) {
		return r.createClient(ctx, q, who, clientID)
	}
	if err != nil || row.Admission == revoked || !who.Subject.IsSameOrigin(access.Subject(row.Owner)) {
		return row, false, err
	}

	// The same origin is now trusted more, or less, than it was: the settings changed, or it comes through a proxy.
	// The client starts afresh, but a request that needs approval never displaces a tab that is connected.
	if who.Subject.NeedsApproval() {
		current, err := q.GetClient(ctx, clientID)
		if err != nil || wire.ClientState(current.State).Reachable() {
			return row, false, err
		}
	}
	row.Owner = string(who.Subject)
	row.Admission = firstAdmission(who.Subject)
	err = q.ReassignClient(ctx, store.ReassignClientParams{ID: clientID, Owner: row.Owner, Admission: row.Admission})
	return row, true, err
}

// createClient returns another's row if that one took the id a moment earlier.
func (r *Registry) createClient(
	ctx context.Context, q *store.Queries, who access.Principal, clientID string,
) (row store.LockClientRow, isNew bool, err error) {
	if err := r.checkClientLimits(ctx, q, who.Subject); err != nil {
		return row, false, err
	}
	created, err := q.CreateClient(ctx, store.CreateClientParams{
		ID: clientID, Owner: string(who.Subject), Origin: who.Origin, Admission: firstAdmission(who.Subject),
	})
	if err != nil {
		return row, false, err
	}
	row, err = q.LockClient(ctx, clientID)
	return row, created > 0, err
}

func firstAdmission(subject access.Subject) string {
	if subject.NeedsApproval() {
		return pending
	}
	return admitted
}

// checkClientLimits caps the clients that anyone but the holder of the control token can create.
func (r *Registry) checkClientLimits(ctx context.Context, q *store.Queries, subject access.Subject) error {
	if subject == access.SubjectControl {
		return nil
	}
	needsApproval := subject.NeedsApproval()
	lock := string(subject)
	if needsApproval { // Pending clients have one limit among all origins, so they share one lock.
		lock = pending
	}
	if err := q.LockNewcomers(ctx, lock); err != nil {
		return err
	}
	count, err := q.CountClients(ctx, string(subject))
	switch {
	case err != nil:
		return err
	case count.Owned >= int64(r.limits.Clients):
		return fault.TooMany.New("This device or origin has %d clients already (TABWIRE_MAX_CLIENTS)", count.Owned)
	case needsApproval && count.PendingOwned >= int64(r.limits.PendingPerOrigin):
		return fault.TooMany.New(
			"%d clients from this origin await approval already (TABWIRE_MAX_PENDING_PER_ORIGIN)", count.PendingOwned)
	case needsApproval && count.Pending >= int64(r.limits.Pending):
		return fault.TooMany.New("%d clients await approval already (TABWIRE_MAX_PENDING)", count.Pending)
	}
	return nil
}

// HasAdmitted reports whether any of a subject's clients is known to have been let in.
func (r *Registry) HasAdmitted(ctx context.Context, owner access.Subject) bool {
	found, err := r.store.HasAdmitted(ctx, string(owner))
	return found && err == nil
}

// Claim makes an id the principal's if it is free, and refuses unless that client is let in.
func (r *Registry) Claim(ctx context.Context, who access.Principal, clientID string) error {
	status, err := r.asClient(ctx, who, clientID, func(*store.Queries) error { return nil })
	if err == nil && status == wire.StatusPending {
		return access.Unapproved()
	}
	return err
}

// CheckLetIn is for a request that names no client. It refuses a subject whose clients are all pending or revoked.
func (r *Registry) CheckLetIn(ctx context.Context, subject access.Subject) error {
	if !subject.IsTokenless() { // A revoked token does not get this far.
		return nil
	}
	admissions, err := r.store.AdmissionsOf(ctx, string(subject))
	switch {
	case err != nil || slices.Contains(admissions, admitted):
		return err
	case slices.Contains(admissions, revoked):
		return fault.ClientRevoked.New("This origin's clients were revoked: `tabwire clients approve` lets one back in")
	case subject.NeedsApproval():
		return access.Unapproved()
	}
	return nil
}

// Approve lets a pending or revoked client in. A stream that it holds starts to count.
func (r *Registry) Approve(ctx context.Context, clientID string) (wire.Client, error) {
	client, err := r.Get(ctx, clientID)
	if err != nil {
		return client, err
	}
	if client.State == wire.Revoked && client.DeviceID != "" {
		return client, fault.Conflict.New("The device of %s was revoked: run `tabwire pair` to pair it again", clientID)
	}
	if err := r.store.ApproveClient(ctx, clientID); err != nil {
		return client, err
	}
	return r.Get(ctx, clientID)
}

// Revoke shuts out one client, or all of a subject's, and returns their ids.
func (r *Registry) Revoke(ctx context.Context, clientID string, owner access.Subject) ([]string, error) {
	return r.store.RevokeClients(ctx, store.RevokeClientsParams{ID: clientID, Owner: string(owner)})
}
