// Package health is what an instance can tell of itself: whether it is ready
// for traffic, and the checks that `tabwire doctor` asks it for.
package health

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// readinessCache is how long an answer is reused. Anyone may ask, so this bounds the queries that they can cause.
const readinessCache = time.Second

// Monitor looks at one instance, when asked.
type Monitor struct {
	db       *postgres.DB
	settings config.Config
	log      *slog.Logger
	draining atomic.Bool

	mu      sync.Mutex // guards the fields below, and is held while asking the database
	askedAt time.Time
	unready bool
}

// New returns the monitor of the instance that has this database and these settings.
func New(db *postgres.DB, settings config.Config, log *slog.Logger) *Monitor {
	return &Monitor{db: db, settings: settings, log: log}
}

// Drain makes the instance unready for good.
func (m *Monitor) Drain() { m.draining.Store(true) }

// Ready reports whether the instance should be sent requests. If not, the reason goes only to the log.
func (m *Monitor) Ready(ctx context.Context) bool {
	if m.draining.Load() {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.askedAt) < readinessCache {
		return !m.unready
	}
	schema := m.checkMigrations(context.WithoutCancel(ctx)) // Other requests share the answer.
	unready := schema.Status == wire.CheckFailed
	if unready && !m.unready {
		m.log.WarnContext(ctx, "not ready", "reason", schema.Detail)
	} else if m.unready && !unready {
		m.log.InfoContext(ctx, "ready again")
	}
	m.askedAt = time.Now()
	m.unready = unready
	return !unready
}
