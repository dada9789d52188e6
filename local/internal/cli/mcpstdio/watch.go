package mcpstdio

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

type digest = [sha256.Size]byte

// digestOf identifies the tools in a response to tools/list. A failure differs from every list.
func digestOf(response envelope) digest {
	var result struct {
		Tools json.RawMessage `json:"tools"`
	}
	_ = json.Unmarshal(response.Result, &result)
	return sha256.Sum256(result.Tools)
}

// toolWatch counts the changes to the list of tools, as the host knows it.
type toolWatch struct {
	mu      sync.Mutex
	known   digest // zero before the first list
	changes int
}

// shown notes the list that the host got, so that a change just after it is not missed.
func (w *toolWatch) shown(response envelope) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.known = digestOf(response)
}

// polled notes the server's list.
func (w *toolWatch) polled(response envelope) {
	now := digestOf(response)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.known != (digest{}) && w.known != now {
		w.changes++
	}
	w.known = now
}

func (w *toolWatch) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changes
}

// watch announces each change, with these parameters, until ctx ends. An outage
// is no change: most are restarts, and the tabs come back.
func (r *relay) watch(ctx context.Context, meta requestMeta, params json.RawMessage) {
	poll := own("tabwire-poll", methodList, meta)
	for announced := r.tools.count(); ; {
		response, err := r.session.post(ctx, poll, apiclient.MCPRequest{NoRetry: true})
		if err == nil && response.Result != nil {
			r.tools.polled(response)
		}
		if count := r.tools.count(); count != announced && ctx.Err() == nil {
			announced = count
			r.out.send(envelope{Method: "notifications/tools/list_changed", Params: params})
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(r.Poll):
		}
	}
}

// subscriptions is the part of a listener's wishes that is served.
type subscriptions struct {
	ToolsListChanged bool `json:"toolsListChanged,omitempty"`
}

// tagged marks a message as belonging to one subscriptions/listen.
type tagged struct {
	Meta struct {
		ID json.RawMessage `json:"io.modelcontextprotocol/subscriptionId"`
	} `json:"_meta"`
}

// listen serves subscriptions/listen, until the host cancels it or closes the input.
func (r *relay) listen(ctx context.Context, m *message) envelope {
	wanted := m.params.Notifications
	if wanted == nil {
		return failure(server.CodeInvalidParams, "params.notifications must be an object")
	}
	var tag tagged
	tag.Meta.ID = m.ID
	r.out.send(envelope{Method: "notifications/subscriptions/acknowledged", Params: wire.Encode(struct {
		tagged
		Notifications subscriptions `json:"notifications"`
	}{tag, *wanted})})
	if wanted.ToolsListChanged {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(r.inputOpen, cancel)()
		r.watch(ctx, m.params.Meta, wire.Encode(tag))
	}
	return success(struct {
		tagged
		ResultType string `json:"resultType"`
	}{tag, "complete"})
}
