package backups

import (
	"cmp"
	"context"
	"slices"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/backups/internal/store"
)

// target is a backup that a request may write to.
type target struct {
	wire.BackupRef
	owner, commandID string
}

func (a *Archive) targetOf(ctx context.Context, who access.Principal, ref wire.BackupRef) (t target, err error) {
	if err := cmp.Or(wire.CheckName("clientId", ref.ClientID), wire.CheckID("backupId", ref.BackupID)); err != nil {
		return t, err
	}
	if slices.Contains([]string{"list", "upload", "complete"}, ref.BackupID) {
		return t, fault.BadRequest.New("backupId may not be %s, which is a route", ref.BackupID)
	}
	t = target{BackupRef: ref, owner: string(who.Subject)}
	if who.BackupGrant != nil {
		if t.commandID = who.BackupGrant.CommandID; who.BackupGrant.ClientID != ref.ClientID {
			return t, fault.Forbidden.New("This token is for another client")
		}
		return t, nil
	}
	owner, err := a.registry.OwnerFor(ctx, who, ref.ClientID)
	t.owner = string(owner)
	return t, err
}

// locked runs work on a backup, which it begins if need be. One client's writes take turns, so that its quota holds.
func (a *Archive) locked(ctx context.Context, t target, work func(*store.Queries, store.LockBackupRow) error) error {
	return a.db.InTx(ctx, func(tx postgres.Querier) error {
		q := store.New(tx)
		if err := q.LockClient(ctx, t.ClientID); err != nil {
			return err
		}
		row, err := q.LockBackup(ctx, store.LockBackupParams{ID: t.BackupID, ClientID: t.ClientID})
		switch {
		case postgres.NoRows(err):
			row, err = a.begin(ctx, q, t)
		case err != nil:
		case row.Owner != t.owner || (t.commandID != "" && row.CommandID != t.commandID):
			err = fault.Forbidden.New("Backup %s was begun with another credential", t.BackupID)
		case row.State == "abandoned":
			err = fault.Conflict.New("Backup %s was given up before it was complete: begin another", t.BackupID)
		default:
			err = a.checkHere(row.Location)
		}
		if err != nil {
			return err
		}
		return work(q, row)
	})
}

func (a *Archive) begin(ctx context.Context, q *store.Queries, t target) (row store.LockBackupRow, err error) {
	row = store.LockBackupRow{Key: wire.NewID(), State: stateOpen}
	if row.Location, err = a.location(); err != nil {
		return row, err
	}
	if err := q.GiveWay(ctx, store.GiveWayParams{ClientID: t.ClientID, Owner: t.owner}); err != nil {
		return row, err
	}
	if err := a.checkQuota(ctx, q, t, store.UsageRow{Backups: 1}); err != nil {
		return row, err
	}
	begun, err := q.Begin(ctx, store.BeginParams{
		Key: row.Key, ClientID: t.ClientID, ID: t.BackupID, Owner: t.owner, CommandID: t.commandID, Location: row.Location,
	})
	if err == nil && begun == 0 {
		err = fault.Forbidden.New("This token is good for one backup, and has been used for another or for one that was deleted")
	}
	return row, err
}

const stateOpen = "open"

func (a *Archive) checkQuota(ctx context.Context, q *store.Queries, t target, more store.UsageRow) error {
	const cure = ": delete one with `tabwire backup delete`"
	limits := a.limits
	switch used, err := q.Usage(ctx, store.UsageParams{ClientID: t.ClientID, Owner: t.owner}); {
	case err != nil:
		return err
	case more.Backups > 0 && used.Backups+more.Backups > int64(limits.Backups):
		return fault.TooLarge.New("Client %s has %d backups already (TABWIRE_MAX_BACKUPS)"+cure, t.ClientID, used.Backups)
	case used.Pieces+more.Pieces > int64(limits.BackupFiles):
		return fault.TooLarge.New("The backups of %s would have over %d files, folders and parts (TABWIRE_MAX_BACKUP_FILES)"+cure, t.ClientID, limits.BackupFiles)
	case config.Size(used.Bytes+more.Bytes) > limits.BackupBytes:
		return fault.TooLarge.New("The backups of %s would be over %s (TABWIRE_MAX_BACKUP_BYTES)"+cure, t.ClientID, limits.BackupBytes)
	}
	return nil
}

const manifestBytesMax = 16 << 10

// Complete makes a backup final, and lists it. It can be repeated.
func (a *Archive) Complete(ctx context.Context, who access.Principal, c wire.Completion) (done wire.Completed, err error) {
	switch {
	case c.ClientID == "" || c.BackupID == "":
		return done, fault.BadRequest.New("clientId and backupId are required")
	case len(c.Manifest) > manifestBytesMax:
		return done, fault.TooLarge.New("manifest is over the limit of %s", config.Size(manifestBytesMax))
	case wire.Absent(c.Manifest):
		c.Manifest = nil
	}
	t, err := a.targetOf(ctx, who, c.BackupRef)
	if err != nil {
		return done, err
	}
	err = a.locked(ctx, t, func(q *store.Queries, backup store.LockBackupRow) error {
		if backup.State == stateOpen {
			if err := finish(ctx, q, backup.Key, c.Manifest); err != nil {
				return err
			}
		}
		rows, err := q.Find(ctx, store.FindParams{ID: c.BackupID, ClientID: c.ClientID, Most: 1})
		for _, row := range rows {
			done = wire.Completed{Success: true, BackupID: row.ID, BackupSummary: backupOf(row).BackupSummary}
		}
		return err
	})
	return done, err
}

func finish(ctx context.Context, q *store.Queries, key string, manifest []byte) error {
	// A completion that is repeated late would list it again, with no files.
	if late, err := q.EmptyAfterDeletion(ctx, key); late || err != nil {
		return cmp.Or[error](err, fault.Conflict.New("This backup was deleted"))
	}
	short, err := q.ShortFile(ctx, key)
	switch {
	case postgres.NoRows(err):
		return q.Complete(ctx, store.CompleteParams{Key: key, Manifest: manifest})
	case err != nil:
		return err
	}
	return fault.Conflict.New("Only %d of the %d bytes of %s have arrived", short.Size, short.Promised, short.Path)
}
