package relay

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

const recheckInterval = 2 * time.Second

// watch returns a context that ends with the launch, and meanwhile keeps the reply from falling silent.
func (p *pass) watch() (_ context.Context, stop func()) {
	ctx, end := context.WithCancelCause(p.x.Context())
	// A slow call's reply becomes a stream, even if the server's is JSON, since a proxy would cut it off.
	mayOpen := p.record != nil && !p.isSSE() && !p.isBuffered() && strings.Contains(p.x.Request.Header.Get("Accept"), eventStream)
	var watching sync.WaitGroup
	watching.Go(func() {
		rechecks, pings := time.Tick(recheckInterval), time.Tick(server.KeepAliveInterval)
		for {
			select {
			case <-ctx.Done():
				return
			case <-pings:
				p.out.keepAlive(mayOpen)
			case <-rechecks:
				if err := p.Guard.Recheck(ctx, p.x.Who); fault.Unauthorized.Is(err) { // An outage ends no call.
					end(fault.Unauthorized.New("Unauthorized: the launch has ended"))
				}
			}
		}
	})
	return ctx, func() {
		end(nil)
		watching.Wait()
	}
}

func (p *pass) whyEnded(ctx context.Context) error {
	cause := context.Cause(ctx)
	if errors.Is(cause, context.DeadlineExceeded) {
		return fault.StillRunning.New("The server %s did not answer within the time that a Lambda has", p.server.Slug)
	}
	return cause
}
