package apiclient

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// followEvery is how often progress is asked for.
const followEvery = 500 * time.Millisecond

// Await returns a stored command once it has ended, outlasting restarts of the server.
func (c *Client) Await(ctx context.Context, id string) (wire.Command, error) {
	command, err := c.Command(ctx, id)
	if err != nil || command.State.Ended() {
		return command, err
	}
	return c.await(ctx, id, time.UnixMilli(command.Deadline), nil)
}

// await passes the tab's progress to report, unless that is nil.
func (c *Client) await(ctx context.Context, id string, deadline time.Time, report func(wire.Progress)) (wire.Command, error) {
	// The server answers well within our patience, so here silence does mean a stall.
	hold := c.config.Patience / 2
	if report != nil {
		hold = min(hold, followEvery)
	}
	r := request{method: http.MethodGet, path: fmt.Sprintf("%s?waitMs=%d", commandPath(id), hold.Milliseconds())}
	for {
		var command wire.Command
		// While the server says that it goes on, it does, whatever our clock makes of the deadline.
		until := time.Now().Add(max(time.Until(deadline), 0) + c.config.Grace)
		err := c.retry(ctx, until, func() error { return c.do(ctx, r, &command) })
		if err != nil || command.State.Ended() {
			return command, err
		}
		if report != nil && command.Progress != nil {
			report(*command.Progress)
		}
		select { // A stopping server may answer at once.
		case <-ctx.Done():
			return command, ctx.Err()
		case <-time.After(backoffFirst):
		}
	}
}

// Outcome turns a command that has ended into what a blocking call would have returned.
func Outcome(command wire.Command) (wire.Result, error) {
	id := command.CommandID
	ended := func(kind fault.Kind, message string) (wire.Result, error) {
		return wire.Result{}, kind.New("%s", cmp.Or(command.Error, message)).About(id)
	}
	switch command.State {
	case wire.Succeeded, wire.Failed:
		return wire.Result{CommandID: id, Success: command.State == wire.Succeeded, Data: command.Data, Error: command.Error}, nil
	case wire.Expired:
		return ended(fault.Expired, "The command expired before it started")
	case wire.Cancelled:
		return ended(fault.Cancelled, "The command was cancelled before it started")
	default:
		return ended(fault.Unknown, "The tab got the command and did not answer")
	}
}
