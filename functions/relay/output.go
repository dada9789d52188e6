package relay

import (
	"context"
	"maps"
	"net/http"
	"sync"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

// output is the reply to the host. Both the handler and the goroutine of [relayed.watch] write to it.
type output struct {
	x *httpapi.Exchange

	mu     sync.Mutex           // guards the rest
	stream *httpapi.EventStream // It is nil until the reply becomes a stream.
	plain  bool                 // It is set once the reply can no longer become a stream.
}

func (o *output) eventsLocked() *httpapi.EventStream {
	if o.stream == nil {
		o.stream = new(o.x.EventStream())
	}
	return o.stream
}

// open starts a stream, and sends its headers at once.
func (o *output) open(header http.Header) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stream == nil {
		maps.Copy(o.x.Writer.Header(), header)
		_ = o.eventsLocked().Ping()
	}
}

// keepAlive pings the stream. With mayOpen, it first turns a reply that has not begun into a stream.
func (o *output) keepAlive(mayOpen bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.plain && (mayOpen || o.stream != nil) {
		_ = o.eventsLocked().Ping()
	}
}

// send writes an event, unless it is empty.
func (o *output) send(e protocol.Event) error {
	if e.Data == nil && e.ID == "" && e.Retry == "" {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.eventsLocked().Forward(e.Encode()); err != nil {
		return context.Canceled // The host has disconnected.
	}
	return nil
}

// startPlain sets the headers of a reply that is not a stream, and keeps it from becoming one. It returns false if
// the reply is a stream already.
func (o *output) startPlain(header http.Header) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stream != nil {
		return false
	}
	o.plain = true
	maps.Copy(o.x.Writer.Header(), header)
	return true
}

// finish reports err to the host. If no status has been sent yet, it returns err, to be reported like any other
// route's. Otherwise it sends err on the stream as the response to m, if m is a request.
func (o *output) finish(m protocol.Message, err error) error {
	if err == nil {
		return nil
	}
	if plain := o.startPlain(nil); plain {
		return err
	}
	if m.IsRequest() {
		response := m.Failure(protocol.Errorf(protocol.CodeInternal, "%s", o.x.Explain(err).Message))
		_ = o.send(protocol.Event{Name: "message", Data: wire.Encode(response)})
	}
	return nil
}
