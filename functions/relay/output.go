package relay

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"sync"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// output is the reply to the host, which both the request and its watcher write to.
type output struct {
	x *httpapi.Exchange

	mu     sync.Mutex // guards the rest
	stream *httpapi.EventStream
	ended  bool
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

// keepAlive pings a stream. If told that it may, it first makes a stream of a reply that has not begun.
func (o *output) keepAlive(mayOpen bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.ended && (mayOpen || o.stream != nil) {
		_ = o.eventsLocked().Ping()
	}
}

func (o *output) send(e event) error {
	if e.data == nil && e.id == "" && e.retry == "" {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.eventsLocked().Forward(e.encode()) != nil {
		return context.Canceled // The host has gone.
	}
	return nil
}

// claim takes the whole reply for a plain one, unless it has become a stream.
func (o *output) claim(header http.Header) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ended = o.stream == nil; o.ended {
		maps.Copy(o.x.Writer.Header(), header)
	}
	return o.ended
}

// finish returns an error that can still be a status. A later one answers the request with this id, if any.
func (o *output) finish(id json.RawMessage, err error) error {
	if err == nil || o.claim(nil) {
		return err
	}
	if id != nil {
		failure := &server.Error{Code: server.CodeInternal, Message: o.x.Explain(err).Message}
		_ = o.send(event{name: "message", data: errorFor(id, failure)})
	}
	return nil
}
