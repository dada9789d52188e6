package queue

import (
	"context"
	"fmt"
	"time"

	"github.com/tabwire/tabwire/shared/tabs/queue/internal/store"
)

// How long an ended command is kept, with its arguments, result and idempotency key.
const (
	keepAwaited  = time.Hour
	keepDetached = 24 * time.Hour
)

// sweepRows keeps each of the sweep's statements short.
const sweepRows = 2000

// Sweep ends the overdue commands that nobody is watching, and erases old ones.
func (q *Queue) Sweep(ctx context.Context) error {
	for more := true; more; {
		ids, err := q.store.Overdue(ctx, sweepRows)
		var settled []string
		if err == nil {
			settled, err = q.store.Settle(ctx, ids)
		}
		if err != nil {
			return fmt.Errorf("settle overdue commands: %w", err)
		}
		more = len(settled) == sweepRows
	}
	for detached, keep := range map[bool]time.Duration{false: keepAwaited, true: keepDetached} {
		for more := true; more; {
			erased, err := q.store.Erase(ctx, store.EraseParams{Detached: detached, KeepSeconds: keep.Seconds(), RowsMax: sweepRows})
			if err != nil {
				return fmt.Errorf("erase old commands: %w", err)
			}
			more = erased == sweepRows
		}
	}
	return nil
}
