package apiclient

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
)

const (
	backoffFirst = 50 * time.Millisecond
	backoffMax   = time.Second
)

// retry repeats an attempt that is safe to repeat, for as long as its failure
// may pass. No attempt starts after until. It returns the last one's error.
func (c *Client) retry(ctx context.Context, until time.Time, attempt func() error) error {
	until = until.Round(0) // By the wall clock, which goes on while a laptop sleeps and the server forgets our key.
	for backoff := backoffFirst; ; backoff = min(2*backoff, backoffMax) {
		err := attempt()
		if !c.mayPass(err) {
			return err
		}
		pause := backoff/2 + rand.N(backoff/2) //nolint:gosec // Jitter, so that callers do not return together.
		if errors.Is(err, ErrSilent) {
			pause = 0 // The attempt was its own pause, and most likely a tool that is still at work.
		}
		if time.Until(until) < pause {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		if time.Now().After(until) {
			return err
		}
	}
}

func (c *Client) mayPass(err error) bool {
	if _, ok := errors.AsType[*ConnectionError](err); ok && !c.reached.Load() {
		return false
	}
	return resultWithheld(err) || Outage(err)
}

// Outage reports whether an error means that the server is away, rather than that it refuses.
func Outage(err error) bool {
	if _, ok := errors.AsType[*ConnectionError](err); ok {
		return !errors.Is(err, context.Canceled)
	}
	e, ok := errors.AsType[*fault.Error](err)
	if !ok || fault.StillRunning.Is(e) {
		return false
	}
	return fault.Closed.Is(e) || e.Status == http.StatusBadGateway ||
		e.Status == http.StatusServiceUnavailable || e.Status == http.StatusGatewayTimeout
}
