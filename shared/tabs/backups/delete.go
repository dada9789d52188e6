package backups

import (
	"context"
	"fmt"
	"time"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Delete removes a backup, complete or not, with its bytes. It reports whether there was one.
func (a *Archive) Delete(ctx context.Context, who access.Principal, ref wire.BackupRef) (found bool, err error) {
	row, err := a.findOne(ctx, who, ref, true)
	if err != nil || row.Key == "" {
		return false, err
	}
	// Mark it even if its bytes are in another instance's store, whose sweep then removes them. Otherwise
	// the backups in a lost folder would count against the quota forever.
	if err := a.store.MarkDeleted(ctx, row.Key); err != nil {
		return true, err
	}
	if a.checkReachable(row.Location) == nil {
		if err := a.blobs.DeleteFolder(ctx, row.Key); err != nil {
			a.log.WarnContext(ctx, "a deleted backup's bytes are left to the sweep", "error", err)
		}
	}
	return true, nil
}

// sweepTimeout keeps a bucket that does not answer from delaying the next sweep.
const sweepTimeout = 45 * time.Second

// Sweep removes the backups that were never completed, and whatever is left of deleted ones.
func (a *Archive) Sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
	defer cancel()
	if err := a.store.Abandon(ctx); err != nil {
		return err
	}
	if a.blobs == nil {
		return nil
	}
	here, err := a.location()
	if err != nil {
		return err
	}
	keys, err := a.store.ReadyToPurge(ctx, here)
	if err != nil {
		return err
	}
	var firstErr error
	for _, key := range keys {
		// One failure must not keep the other backups from being purged.
		if err := a.purge(ctx, key); err != nil && firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

func (a *Archive) purge(ctx context.Context, key string) error {
	if err := a.blobs.DeleteFolder(ctx, key); err != nil {
		return fmt.Errorf("delete a backup's bytes: %w", err)
	}
	return a.store.MarkPurged(ctx, key)
}
