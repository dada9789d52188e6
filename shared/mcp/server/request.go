package server

import (
	"encoding/json"
	"math"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// Request is a tools/call, resources/read or prompts/get, and the way back to the host while it runs.
type Request struct {
	Name string
	URI  string
	// Arguments is an object.
	Arguments json.RawMessage
	// State is the [Question.State] of the round before, if this is a later one.
	State string
	// Ticket is what [Backend.Cancel] will be given to stop this request, in the legacy era.
	Ticket string

	post         *post
	modern       bool
	capabilities capabilities
	responses    map[string]json.RawMessage
	token        json.RawMessage
	progress     float64
}

func (p *post) newRequest(m *message) (*Request, error) {
	r := &Request{
		Name: m.Params.Name, URI: m.Params.URI, Arguments: m.Params.Arguments, post: p, modern: m.modern,
		responses: m.Params.InputResponses, token: m.Params.Meta.ProgressToken, progress: math.Inf(-1),
		capabilities: parseCapabilities(m.Params.Meta.Capabilities),
	}
	if p.session.ID != "" {
		r.Ticket, r.capabilities = p.ticket(m.ID), parseCapabilities(p.session.Capabilities)
	}
	if wire.Absent(r.Arguments) {
		r.Arguments = json.RawMessage("{}")
	}
	if !wire.IsObject(r.Arguments) {
		return nil, InvalidParams("params.arguments must be an object")
	}
	if len(r.token) > wire.NameBytesMax {
		return nil, InvalidParams("progressToken is over %d bytes", wire.NameBytesMax)
	}
	var err error
	r.State, err = p.openState(m)
	return r, err
}

// Modern reports the era. In the modern one, a host cancels by hanging up.
func (r *Request) Modern() bool { return r.modern }

// Streams reports whether the reply can be kept alive past a proxy's limit on silence.
func (r *Request) Streams() bool { return r.post != nil && r.post.out.canStream }

// KeepAlive shows the host and any proxy that a slow call is still going.
func (r *Request) KeepAlive() {
	if r.Streams() {
		_ = r.post.out.events().Ping()
	}
}

// WantsProgress reports whether [Request.Progress] reaches the host.
func (r *Request) WantsProgress() bool { return !wire.Absent(r.token) && r.Streams() }

// Progress tells the host how far the call is. The standard wants only
// increases, so a report can be given again without harm.
func (r *Request) Progress(progress, total float64, message string) {
	if !r.WantsProgress() || progress <= r.progress {
		return
	}
	r.progress = progress
	_ = r.post.out.send(outgoing{JSONRPC: "2.0", Method: "notifications/progress", Params: struct {
		Token    json.RawMessage `json:"progressToken"`
		Progress float64         `json:"progress"`
		Total    float64         `json:"total,omitempty"`
		Message  string          `json:"message,omitempty"`
	}{r.token, progress, total, message}})
}
