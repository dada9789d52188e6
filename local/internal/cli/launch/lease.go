package launch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	renewalsPerLease = 4
	shortestPause    = 100 * time.Millisecond
	retryPause       = 2 * time.Second
	// warnBeforeMax is how long before the session's time limit the user is warned. A short session is warned of
	// at half its length instead.
	warnBeforeMax = 10 * time.Minute
)

// holdLease renews the lease until release is called.
func (s session) holdLease(ctx context.Context, lease wire.Lease) (release func()) {
	ctx, cancel := context.WithCancel(ctx)
	var holding sync.WaitGroup
	holding.Go(func() { s.renew(ctx, lease) })
	return func() {
		cancel()
		holding.Wait()
	}
}

// renew keeps trying after any failure but the session's end, because only the server knows whether the lease has
// lapsed.
func (s session) renew(ctx context.Context, lease wire.Lease) {
	period := milliseconds(lease.LeaseMs) / renewalsPerLease
	left := milliseconds(lease.ExpiresInMs)
	warnBefore := min(warnBeforeMax, left/2) // It becomes zero once the warning is given.
	failing := false
	for {
		pause := min(period, left-warnBefore)
		if failing {
			pause = min(period, retryPause)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(pause, shortestPause)):
		}
		renewed, err := s.API.SessionRenew(ctx, s.id)
		switch {
		case ctx.Err() != nil:
			return
		case hasEnded(err):
			s.Warn("the session has ended, and the agent's tokens with it. Launch the agent again to give it new ones.")
			return
		case err != nil && !failing:
			s.Warn(fmt.Sprintf("the session's lease was not renewed, and we keep trying: %v", err))
		case err == nil:
			left = milliseconds(renewed.ExpiresInMs)
			if warnBefore > 0 && left <= warnBefore {
				s.Warn(fmt.Sprintf("the session reaches its ceiling in %v, and the agent then loses its tools.",
					left.Round(time.Second)))
				warnBefore = 0
			}
		}
		failing = err != nil
	}
}

func hasEnded(err error) bool {
	e, ok := errors.AsType[*fault.Error](err)
	return ok && (e.Status == http.StatusConflict || fault.NotFound.Is(e))
}

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
