package mcpstdio

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

type digest = [sha256.Size]byte

// digestOf hashes the tools in a response to tools/list. An error's digest differs from every list's.
func digestOf(response protocol.Message) digest {
	var result struct {
		Tools json.RawMessage `json:"tools"`
	}
	_ = json.Unmarshal(response.Result, &result)
	return sha256.Sum256(result.Tools)
}

// toolWatch counts how often the list of tools has changed.
type toolWatch struct {
	mu      sync.Mutex
	known   digest // It is zero until the first list.
	changes int
}

// recordShown records the list that the host got, so that a change just after it is not missed.
func (w *toolWatch) recordShown(response protocol.Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.known = digestOf(response)
}

// recordPolled records the server's list, and counts a change if it differs from the last one.
func (w *toolWatch) recordPolled(response protocol.Message) {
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

// watch polls the list of tools with this _meta until ctx ends, and notifies the host of each change with these
// params. An outage does not count as a change: most are restarts, after which the tabs come back.
func (r *relay) watch(ctx context.Context, meta protocol.RequestMeta, params any) {
	poll := pollRequest(meta)
	announced := r.tools.count()
	for {
		response, err := r.session.post(ctx, poll, apiclient.MCPRequest{NoRetry: true})
		if err == nil && response.Result != nil {
			r.tools.recordPolled(response)
		}
		if count := r.tools.count(); count != announced && ctx.Err() == nil {
			announced = count
			r.out.send(protocol.NewNotification("notifications/tools/list_changed", params))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(r.Poll):
		}
	}
}

// pollRequest returns a tools/list request of the same era as meta.
func pollRequest(meta protocol.RequestMeta) *message {
	var params any
	if meta.Version != "" {
		meta.ProgressToken = nil // It belongs to the host's own request.
		params = struct {
			Meta protocol.RequestMeta `json:"_meta"`
		}{meta}
	}
	return newMessage(protocol.NewRequest("tabwire-poll", protocol.MethodListTools, params))
}

// subscriptions lists the notifications of subscriptions/listen that the relay supports.
type subscriptions struct {
	ToolsListChanged bool `json:"toolsListChanged,omitempty"`
}

// subscriptionTag marks a message as belonging to one subscriptions/listen request.
type subscriptionTag struct {
	Meta struct {
		ID json.RawMessage `json:"io.modelcontextprotocol/subscriptionId"`
	} `json:"_meta"`
}

// listen serves subscriptions/listen, until the host cancels it or closes the input.
func (r *relay) listen(ctx context.Context, m *message) protocol.Message {
	wanted := m.params.Notifications
	if wanted == nil {
		return m.fail(protocol.CodeInvalidParams, "params.notifications must be an object")
	}
	var tag subscriptionTag
	tag.Meta.ID = m.ID
	r.out.send(protocol.NewNotification("notifications/subscriptions/acknowledged", struct {
		subscriptionTag
		Notifications subscriptions `json:"notifications"`
	}{tag, *wanted}))
	if wanted.ToolsListChanged {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stop := context.AfterFunc(r.inputOpen, cancel)
		defer stop()
		r.watch(ctx, m.params.Meta, tag)
	}
	return m.Success(struct {
		subscriptionTag
		ResultType string `json:"resultType"`
	}{tag, protocol.ResultComplete})
}
