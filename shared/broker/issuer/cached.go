package issuer

import (
	"sync"
	"time"
)

// cached holds one value for a time.
type cached[V any] struct {
	mu    sync.Mutex // guards the fields below
	value V
	until time.Time
}

func (c *cached[V]) get() (value V, fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value, time.Now().Before(c.until)
}

func (c *cached[V]) set(value V, lifetime time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Round(0) selects the wall clock, because the monotonic one may stop while a machine sleeps.
	c.until = time.Now().Round(0).Add(lifetime)
	c.value = value
}

func (c *cached[V]) clear() {
	var zero V
	c.set(zero, 0)
}
