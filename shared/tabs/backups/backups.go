// Package backups owns the copies of tabs' files: their index in Postgres, who
// may touch which, and quotas. A tab's paths are only ever rows of that index.
//
// Bytes are stored before the row that names them, and deleted after it is
// marked, so a crash can leave bytes to be swept but never a row without them.
package backups

import (
	"cmp"
	"context"
	"io"
	"log/slog"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/backups/internal/store"
	"github.com/tabwire/tabwire/shared/tabs/registry"
)

// listedMax bounds a listing. One client's backups always fit, by default.
const listedMax = 1000

// Store keeps blobs in folders. A blob is written once.
type Store interface {
	// Location is the same for two stores exactly if they hold the same blobs.
	Location() (string, error)
	// Put returns once the blob would survive a crash.
	Put(ctx context.Context, folder, name string, content []byte) error
	// Get reads a blob from an offset to its end.
	Get(ctx context.Context, folder, name string, offset int64) (io.ReadCloser, error)
	// Delete and DeleteFolder succeed if there is nothing to delete.
	Delete(ctx context.Context, folder, name string) error
	DeleteFolder(ctx context.Context, folder string) error
}

// Archive is the backups of every tab.
type Archive struct {
	db       *postgres.DB
	store    *store.Queries
	registry *registry.Registry
	blobs    Store // nil where there is nowhere to keep bytes
	limits   config.Limits
	log      *slog.Logger
}

// New touches neither the database nor the store.
func New(db *postgres.DB, clients *registry.Registry, blobs Store, limits config.Limits, log *slog.Logger) *Archive {
	return &Archive{db: db, store: store.New(db), registry: clients, blobs: blobs, limits: limits, log: log}
}

func (a *Archive) location() (string, error) {
	if a.blobs == nil {
		return "", fault.NotHere.New("Backups need a bucket here: set TABWIRE_BACKUP_BUCKET")
	}
	return a.blobs.Location()
}

// checkHere refuses a backup whose bytes this instance cannot reach.
func (a *Archive) checkHere(location string) error {
	here, err := a.location()
	if err == nil && here != location {
		return fault.NotHere.New("This backup is in %s, which this instance does not use. Instances share backups through TABWIRE_BACKUP_BUCKET", location)
	}
	return err
}

// find returns the backups that fit a filter, of those that the principal may reach by a scope or as their maker.
func (a *Archive) find(ctx context.Context, who access.Principal, scope access.Scope, filter store.FindParams) ([]store.FindRow, error) {
	switch grant := who.BackupGrant; {
	case grant != nil && (filter.ID != grant.BackupID || cmp.Or(filter.ClientID, grant.ClientID) != grant.ClientID):
		return nil, fault.Forbidden.New("This token is for another backup")
	case grant != nil:
		if filter.ClientID = grant.ClientID; grant.Own { // A forgotten client's id may be a stranger's by now.
			filter.Owner = string(who.Subject)
		}
	case who.Has(scope):
	case who.Subject.DeviceID() == "": // An origin can be forged, or shared by strangers.
		return nil, access.Unauthorized()
	default:
		filter.Owner = string(who.Subject)
	}
	if err := wire.CheckName("clientId", filter.ClientID); err != nil {
		return nil, err
	}
	filter.Most = listedMax
	return a.store.Find(ctx, filter)
}

// findOne returns a zero row if there is none.
func (a *Archive) findOne(ctx context.Context, who access.Principal, ref wire.BackupRef, withOpen bool) (none store.FindRow, err error) {
	if err := wire.CheckID("backupId", ref.BackupID); err != nil {
		return none, err
	}
	rows, err := a.find(ctx, who, access.ScopeBackupsWrite, store.FindParams{ID: ref.BackupID, ClientID: ref.ClientID, WithOpen: withOpen})
	switch len(rows) {
	case 0:
		return none, err
	case 1:
		return rows[0], nil
	}
	return none, fault.Conflict.New("%d clients have a backup %s: say which with clientId", len(rows), ref.BackupID)
}

func backupOf(row store.FindRow) wire.Backup {
	return wire.Backup{ID: row.ID, Manifest: row.Manifest, BackupSummary: wire.BackupSummary{
		ClientID: row.ClientID, Timestamp: row.ChangedAt, FileCount: row.Files, TotalBytes: row.Bytes,
	}}
}
