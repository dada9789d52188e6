package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// outgoing is any JSON-RPC message of ours but a response.
type outgoing struct {
	JSONRPC string `json:"jsonrpc"`
	ID      string `json:"id,omitempty"`
	Method  string `json:"method"`
	Params  any    `json:"params"`
}

type response struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  any             `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// responder writes the reply to one POST: JSON, unless there is something to send first.
type responder struct {
	x *httpapi.Exchange
	// canStream is whether the host would get an event before the reply ends.
	canStream bool
	onlySSE   bool
	stream    *httpapi.EventStream
}

func newResponder(x *httpapi.Exchange, buffered bool) *responder {
	accept := strings.ToLower(strings.Join(x.Request.Header.Values("Accept"), ","))
	sse := strings.Contains(accept, "text/event-stream")
	return &responder{
		x: x, canStream: sse && !buffered,
		onlySSE: sse && !strings.Contains(accept, "application/json") && !strings.Contains(accept, "*/*"),
	}
}

func (o *responder) events() *httpapi.EventStream {
	if o.stream == nil {
		o.stream = new(o.x.EventStream())
	}
	return o.stream
}

func (o *responder) send(message any) error { return o.events().Send("message", wire.Encode(message)) }

// finish writes the response. An error that is not JSON-RPC's is returned, to
// be reported like any other route's, unless it is too late for a status.
func (o *responder) finish(m *message, result any, err error) error {
	_, isRPC := errors.AsType[*Error](err)
	if err != nil && !isRPC && o.stream == nil {
		return err
	}
	// A host that sent an idempotency key repeats a call whose stream ends with no response.
	if (fault.Unavailable.Is(err) || fault.Closed.Is(err)) && o.x.Request.Header.Get("Idempotency-Key") != "" {
		return nil
	}
	r, status := o.responseTo(m, result, err), http.StatusOK
	if r.Error != nil {
		status = r.Error.status(m.modern)
	}
	return o.write(status, r)
}

func (o *responder) responseTo(m *message, result any, err error) response {
	if err == nil {
		return response{"2.0", m.ID, result, nil}
	}
	refusal, isRPC := errors.AsType[*Error](err)
	if !isRPC {
		refusal = &Error{Code: CodeInternal, Message: o.x.Explain(err).Message}
	}
	return response{"2.0", m.ID, nil, refusal}
}

func (o *responder) write(status int, body any) error {
	if o.stream == nil && (!o.onlySSE || status != http.StatusOK) {
		return o.x.JSON(status, body)
	}
	_ = o.send(body) // A host that has gone is no error.
	return nil
}

func (o *responder) accepted() error {
	o.x.Writer.WriteHeader(http.StatusAccepted)
	return nil
}
