package access

import (
	"sync"
	"time"

	"github.com/tabwire/tabwire/shared/base/config"
)

// WaitForTokenCacheExpiry must follow every revocation. When it returns, no instance has the revoked token cached.
func WaitForTokenCacheExpiry(timing config.Timing) { time.Sleep(timing.TokenCache) }

// tokenCache remembers successful look-ups. It forgets them all at the end of each period.
type tokenCache[K comparable, V any] struct {
	period time.Duration

	mu          sync.Mutex // guards the fields below
	periodStart time.Time
	lookUps     map[K]func() (V, error)
}

// get shares one look-up among concurrent callers, so that a flood cannot take every database connection.
func (c *tokenCache[K, V]) get(key K, lookUp func() (V, error)) (V, error) {
	c.mu.Lock()
	// Round(0) selects the wall clock, because the monotonic one may stop while a machine sleeps.
	now := time.Now().Round(0)
	if now.Sub(c.periodStart).Abs() >= c.period {
		c.periodStart = now
		c.lookUps = map[K]func() (V, error){}
	}
	// The look-up stays with the period in which it began, so a slow one cannot outlive a revocation.
	lookUps := c.lookUps
	find, shared := lookUps[key]
	if !shared {
		find = sync.OnceValues(lookUp)
		lookUps[key] = find
	}
	c.mu.Unlock()

	value, err := find()
	if err == nil {
		return value, nil
	}
	if shared { // The shared look-up may have failed only because its own caller hung up.
		return lookUp()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(lookUps, key)
	return value, err
}
