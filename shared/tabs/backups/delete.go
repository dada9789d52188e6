package backups

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Delete removes a backup, complete or not, with its bytes. It reports whether there was one.
func (a *Archive) Delete(ctx context.Context, who access.Principal, ref wire.BackupRef) (found bool, err error) {
	row, err := a.findOne(ctx, who, ref, true)
	if row.Key == "" {
		return false, err
	}
	// Also where the bytes are elsewhere, or a lost folder would fill a quota for good. Their own instance sweeps them.
	if err := a.store.MarkDeleted(ctx, row.Key); err != nil {
		return true, err
	}
	if a.checkHere(row.Location) == nil {
		if err := a.blobs.DeleteFolder(ctx, row.Key); err != nil {
			a.log.WarnContext(ctx, "a deleted backup's bytes are left to the sweep", "error", err)
		}
	}
	return true, nil
}

// sweepTime keeps a bucket that does not answer from holding up the next sweep.
const sweepTime = 45 * time.Second

// Sweep removes the backups that were never completed, and whatever is left of deleted ones.
func (a *Archive) Sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sweepTime)
	defer cancel()
	if err := a.store.Abandon(ctx); err != nil || a.blobs == nil {
		return err
	}
	here, err := a.location()
	if err != nil {
		return err
	}
	keys, err := a.store.Doomed(ctx, here)
	for _, key := range keys { // One that cannot go must not keep the others.
		err = cmp.Or(err, a.sweepOne(ctx, key))
	}
	return err
}

func (a *Archive) sweepOne(ctx context.Context, key string) error {
	if err := a.blobs.DeleteFolder(ctx, key); err != nil {
		return fmt.Errorf("delete a backup's bytes: %w", err)
	}
	return a.store.MarkSwept(ctx, key)
}
