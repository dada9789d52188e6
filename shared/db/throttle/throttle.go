// Package throttle owns limits on how often a thing may be done, which hold across instances.
package throttle

import (
	"context"
	"fmt"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/db/throttle/internal/store"
)

const period = 15 * time.Minute

// Limit is how many attempts one key may make in a period.
type Limit struct {
	Attempts int
	// Setting is named in the refusal.
	Setting string
}

// Counters counts attempts by key.
type Counters struct {
	store *store.Queries
	// counting keeps a flood, whose attempts all wait for one row, from taking every connection to the database.
	counting chan struct{}
}

// New returns the counters in a database.
func New(db *postgres.DB) *Counters { return &Counters{store.New(db), make(chan struct{}, 2)} }

// Count notes an attempt, and refuses one that is past the limit.
func (c *Counters) Count(ctx context.Context, key string, limit Limit) error {
	select {
	case c.counting <- struct{}{}:
		defer func() { <-c.counting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	attempts, err := c.store.Count(ctx, store.CountParams{Key: key, PeriodSeconds: period.Seconds()})
	if err != nil {
		return fmt.Errorf("count an attempt: %w", err)
	}
	if int(attempts) > limit.Attempts {
		return fault.TooMany.New("Too many attempts (%s). Try again within %.0f minutes.", limit.Setting, period.Minutes())
	}
	return nil
}

// Uncount takes back an attempt.
func (c *Counters) Uncount(ctx context.Context, key string) error { return c.store.Uncount(ctx, key) }

// Lift starts every count afresh.
func (c *Counters) Lift(ctx context.Context) error { return c.store.Lift(ctx) }

// Sweep deletes the counts of periods that have ended.
func (c *Counters) Sweep(ctx context.Context) error { return c.store.Sweep(ctx) }
