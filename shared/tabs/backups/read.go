package backups

import (
	"context"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/backups/internal/store"
)

func (a *Archive) findComplete(ctx context.Context, who access.Principal, ref wire.BackupRef) (store.FindRow, error) {
	row, err := a.findOne(ctx, who, ref, false)
	if err != nil {
		return row, err
	}
	if row.Key == "" {
		return row, fault.NotFound.New("No such backup: %s", ref.BackupID)
	}
	return row, nil
}

// Contents returns one page of a backup's files, starting after the given path. An empty path gives the
// first page.
func (a *Archive) Contents(
	ctx context.Context, who access.Principal, ref wire.BackupRef, after string,
) (wire.BackupContents, error) {
	backup, err := a.findComplete(ctx, who, ref)
	if err != nil {
		return wire.BackupContents{}, err
	}
	if after != "" {
		if err := checkPath(after); err != nil {
			return wire.BackupContents{}, err
		}
	}
	rows, err := a.store.ListFiles(ctx, store.ListFilesParams{BackupKey: backup.Key, After: after, MaxRows: listedMax})
	if err != nil {
		return wire.BackupContents{}, err
	}
	page := wire.BackupContents{Backup: backupOf(backup), Files: make([]wire.BackupFile, len(rows))}
	for i, row := range rows {
		page.Files[i] = wire.BackupFile{Path: row.Path, Folder: row.Folder, Size: row.Size, SHA256: row.Sha256}
	}
	if len(rows) == listedMax {
		page.Next = rows[listedMax-1].Path
	}
	return page, nil
}

// List returns the complete backups of one client, or of all clients if clientID is "", newest first.
func (a *Archive) List(ctx context.Context, who access.Principal, clientID string) (wire.BackupList, error) {
	rows, err := a.find(ctx, who, access.ScopeTabsRead, store.FindParams{ClientID: clientID})
	list := wire.BackupList{Backups: make([]wire.Backup, len(rows))}
	for i, row := range rows {
		list.Backups[i] = backupOf(row)
	}
	return list, err
}
