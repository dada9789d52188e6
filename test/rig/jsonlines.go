package rig

import "testing"

// Events is what another program reports. Each event is a JSON object whose one key is its kind.
type Events struct {
	C chan string

	t testing.TB
}

// NewEvents returns a buffered queue of events.
func NewEvents(t testing.TB) Events { return Events{C: make(chan string, 1000), t: t} }

// Next returns the value of the next event, which must be of that kind.
func (e Events) Next(kind string) string {
	e.t.Helper()
	event := Receive(e.t, "the next "+kind, e.C)
	value := Pick(event, kind)
	if value == "" {
		e.t.Fatalf("got %.1000s, want %s", event, kind)
	}
	return value
}

// Want takes the next event, and checks it against pairs of a path and the value expected there.
func (e Events) Want(kind string, pairs ...string) {
	e.t.Helper()
	event := e.Next(kind)
	for i := 0; i < len(pairs); i += 2 {
		if got := Pick(event, pairs[i]); got != pairs[i+1] {
			e.t.Fatalf("%s is %q, want %q, in the %s %.1000s", pairs[i], got, pairs[i+1], kind, event)
		}
	}
}
