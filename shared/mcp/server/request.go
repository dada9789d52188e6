package server

import (
	"encoding/json"
	"math"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

// Request is a tools/call, resources/read or prompts/get. While it runs, its methods send messages to the host.
type Request struct {
	Name string
	URI  string
	// Arguments is an object.
	Arguments json.RawMessage
	// State is the [Question.State] that the host sent back, if this request repeats an earlier one with answers.
	State string
	// Ticket is what [Backend.Cancel] will be given to stop this request, in the legacy era.
	Ticket string

	post          *post
	modern        bool
	capabilities  capabilities
	responses     map[string]json.RawMessage
	progressToken json.RawMessage
	lastProgress  float64
}

func (p *post) newRequest(m *message) (*Request, error) {
	r := &Request{
		Name:          m.params.Name,
		URI:           m.params.URI,
		Arguments:     m.params.Arguments,
		post:          p,
		modern:        m.modern,
		capabilities:  parseCapabilities(m.params.Meta.Capabilities),
		responses:     m.params.InputResponses,
		progressToken: m.params.Meta.ProgressToken,
		lastProgress:  math.Inf(-1),
	}
	if p.session.ID != "" {
		r.Ticket = p.ticket(m.ID)
		r.capabilities = parseCapabilities(p.session.Capabilities)
	}
	if wire.Absent(r.Arguments) {
		r.Arguments = json.RawMessage("{}")
	}
	if !wire.IsObject(r.Arguments) {
		return nil, InvalidParams("params.arguments must be an object")
	}
	if len(r.progressToken) > wire.NameBytesMax {
		return nil, InvalidParams("progressToken is over %d bytes", wire.NameBytesMax)
	}
	var err error
	r.State, err = p.verifyState(m)
	return r, err
}

// Modern reports whether the request is of the modern era, in which a host cancels a call by disconnecting.
func (r *Request) Modern() bool { return r.modern }

// Streams reports whether events can be sent before the response, which keeps a proxy's idle timeout from cutting
// the reply.
func (r *Request) Streams() bool { return r.post != nil && r.post.out.canStream }

// KeepAlive shows the host and any proxy that a slow call is still going.
func (r *Request) KeepAlive() {
	if r.Streams() {
		_ = r.post.out.events().Ping()
	}
}

// WantsProgress reports whether [Request.Progress] reaches the host.
func (r *Request) WantsProgress() bool { return !wire.Absent(r.progressToken) && r.Streams() }

// Progress tells the host how far the call is. The standard allows only increases, so any other report is dropped,
// and a caller may safely repeat one.
func (r *Request) Progress(progress, total float64, message string) {
	if !r.WantsProgress() || progress <= r.lastProgress {
		return
	}
	r.lastProgress = progress
	params := struct {
		Token    json.RawMessage `json:"progressToken"`
		Progress float64         `json:"progress"`
		Total    float64         `json:"total,omitempty"`
		Message  string          `json:"message,omitempty"`
	}{r.progressToken, progress, total, message}
	_ = r.post.out.send(protocol.NewNotification("notifications/progress", params))
}
