//go:build slow && unix

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/tabwire/tabwire/test/rig"
)

const (
	// timeoutResuming outlasts any run of faults.
	timeoutResuming = 2 * time.Minute
	// timeoutStock is what a lost command costs its caller.
	timeoutStock = 3 * time.Second
)

// caller sends commands to one tab, one at a time, so that a tab in trouble holds up no other's.
type caller struct {
	*line
	tab *tab
}

// call sees one command to its end. Most block; a few are fetched, cancelled or given next to no time.
func (c caller) call(ctx context.Context, n, slowOneIn int, random *rand.Rand) history {
	oneIn := func(count int) bool { return random.IntN(count) == 0 }
	args := task{N: n, Fails: oneIn(10)}
	if oneIn(slowOneIn) {
		args.WorkMs = 1000 // It outlasts a reconnection, so that the tab is sent it again.
	} else if oneIn(5) {
		args.WorkMs = random.IntN(200)
	}
	h := history{Tab: c.tab.id, Cancelled: oneIn(30)}
	hasty, detached := oneIn(30), oneIn(20) || h.Cancelled
	timeout := timeoutStock
	if hasty {
		timeout = time.Duration(1+random.IntN(50)) * time.Millisecond
	} else if c.tab.resuming {
		timeout = timeoutResuming
	}
	if oneIn(50) {
		c.at.Add(1)
	}
	request := rig.Object{
		"clientId": c.tab.id, "action": "work", "args": args, "timeoutMs": timeout.Milliseconds(), "wait": !detached,
		"queue": c.tab.resuming,
	}

	page := c.tab.page.Load()
	loaded := page.known.Load()
	r := c.submit(ctx, fmt.Sprint("key-", n), request)
	h.CommandID = r.CommandID
	if r.Status == http.StatusAccepted {
		path := "/api/control/commands/" + r.CommandID
		if h.Cancelled {
			r = c.retry(ctx, "DELETE", path, "", nil)
		}
		for r.State == "queued" || r.State == "delivered" {
			r = c.retry(ctx, "GET", path+"?waitMs=3000", "", nil)
		}
	}
	h.Told = r.outcome()
	h.Owed = c.tab.resuming && !hasty && !h.Cancelled && loaded && c.tab.page.Load() == page
	return h
}

// submit repeats a request until a reply says what became of the command. That
// the tab is offline is not enough: an earlier try may yet be stored.
func (c caller) submit(ctx context.Context, key string, request rig.Object) reply {
	for {
		r := c.retry(ctx, "POST", "/api/control/command", key, request)
		if r.Code != "client_offline" || r.CommandID != "" || !sleep(ctx, retryPause) {
			return r
		}
	}
}
