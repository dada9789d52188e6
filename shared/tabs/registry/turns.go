package registry

import (
	"context"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
)

const (
	// turnsAtOnce is well under the size of a runner's pool.
	turnsAtOnce = 6
	turnWaitMax = time.Minute
)

// TakeTurn limits how many arriving or leaving tabs use the database at once. Thousands arrive together
// after a restart, and would otherwise take the whole pool from commands and from the lease.
func (r *Registry) TakeTurn(ctx context.Context) (done func(), err error) {
	select {
	case r.turns <- struct{}{}:
		return func() { <-r.turns }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(turnWaitMax):
		return nil, fault.Unavailable.New(
			"Too many tabs are connecting at once, and this one has waited the limit of %s: try again shortly",
			turnWaitMax)
	}
}
