package server

import (
	"errors"
	"net/http"
	"strings"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

// responder writes the reply to one POST. The reply is JSON, unless something is sent before the response, which
// makes it a stream of events.
type responder struct {
	x *httpapi.Exchange
	// canStream is set if the host would receive an event before the reply ends.
	canStream bool
	// onlySSE is set if the host accepts events and does not accept JSON.
	onlySSE bool
	// stream is nil until the first event.
	stream *httpapi.EventStream
}

func newResponder(x *httpapi.Exchange, buffered bool) *responder {
	accept := strings.ToLower(strings.Join(x.Request.Header.Values("Accept"), ","))
	acceptsSSE := strings.Contains(accept, protocol.EventStreamType)
	acceptsJSON := strings.Contains(accept, "application/json") || strings.Contains(accept, "*/*")
	return &responder{x: x, canStream: acceptsSSE && !buffered, onlySSE: acceptsSSE && !acceptsJSON}
}

func (o *responder) events() *httpapi.EventStream {
	if o.stream == nil {
		o.stream = new(o.x.EventStream())
	}
	return o.stream
}

func (o *responder) send(message any) error { return o.events().Send("message", wire.Encode(message)) }

// fail answers m with an error. If that is not a JSON-RPC error and no status has been sent yet, fail returns it, to
// be reported like any other route's.
func (o *responder) fail(m *message, err error) error {
	if _, isRPC := errors.AsType[*protocol.Error](err); !isRPC && o.stream == nil {
		return err
	}
	// A host that sent an idempotency key repeats a call whose stream ends with no response.
	if (fault.Unavailable.Is(err) || fault.Closed.Is(err)) && o.x.Request.Header.Get("Idempotency-Key") != "" {
		return nil
	}
	refusal := o.rpcError(err)
	return o.write(httpStatus(refusal.Code, m.modern), m.Failure(refusal))
}

// rpcError converts any error to one that the host may see.
func (o *responder) rpcError(err error) *protocol.Error {
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		return refusal
	}
	return &protocol.Error{Code: protocol.CodeInternal, Message: o.x.Explain(err).Message}
}

func (o *responder) write(status int, body any) error {
	if o.stream == nil && (!o.onlySSE || status != http.StatusOK) {
		return o.x.JSON(status, body)
	}
	_ = o.send(body) // It is not an error if the host has disconnected.
	return nil
}

func (o *responder) accepted() error {
	o.x.Writer.WriteHeader(http.StatusAccepted)
	return nil
}
