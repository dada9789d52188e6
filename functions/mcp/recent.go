package mcp

import (
	"sync"
	"time"
)

// aim is a tool's public name, and a client's whole id.
type aim struct{ tool, clientID string }

const (
	crowdCalls     = 8
	choiceLifetime = 500 * time.Millisecond
)

// recentChoices spares calls that name their tab a reading of every catalog. It does so only
// in a crowd, so that a host which calls one tool after another always meets the newest catalog.
type recentChoices struct {
	mu    sync.Mutex // guards the fields below
	calls int
	since time.Time
	made  map[aim]choice
}

// enter counts a call until [recentChoices.leave]. It returns a choice made a moment ago, if
// there is one, and a way to offer a new one.
func (r *recentChoices) enter(at aim) (recent choice, found bool, remember func(choice)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.calls++; r.calls < crowdCalls {
		return recent, false, func(choice) {}
	}
	if time.Since(r.since) >= choiceLifetime { // All at once, so that they share the next reading.
		r.since, r.made = time.Now(), map[aim]choice{}
	}
	period := r.made // The one in which the reading begins, which may be over when it ends.
	recent, found = period[at]
	return recent, found, func(made choice) {
		r.mu.Lock()
		defer r.mu.Unlock()
		period[at] = made
	}
}

func (r *recentChoices) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls--
}
