package relay

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

// toolMethods lists the requests that a host needs in order to use a server's tools. A task is a handle to a call.
var toolMethods = []string{
	protocol.MethodInitialize, protocol.MethodDiscover, protocol.MethodPing, "logging/setLevel",
	protocol.MethodListTools, protocol.MethodCallTool, protocol.MethodListen,
	"tasks/get", "tasks/result", "tasks/update", "tasks/cancel",
}

// mayForward reports whether the launch may send the message to the server. tool is the name in a tools/call.
func (r *relayed) mayForward(tool string) bool {
	m, launch := r.message, r.x.Who.Launch
	isNotification := !m.IsRequest() && strings.HasPrefix(m.Method, "notifications/")
	switch {
	case m.Method == protocol.MethodCallTool:
		return launch.Covers(tool)
	case m.Method == protocol.MethodListen:
		return !r.isBuffered()
	case m.IsResponse() || isNotification || slices.Contains(toolMethods, m.Method):
		return true
	}
	// A lenient server might treat a method such as "Tools/Call" as tools/call.
	return launch.Whole && !strings.Contains(strings.ToUpper(m.Method), "TOOLS")
}

// listFields maps a list method to the field of its result. A host requests these lists by itself when it sees the
// server's capabilities, so it gets an empty list rather than an error.
var listFields = map[string]string{
	"resources/list":           "resources",
	"resources/templates/list": "resourceTemplates",
	"prompts/list":             "prompts",
}

// answerInstead returns the response to a request that [relayed.mayForward] refused.
func (r *relayed) answerInstead(tool string) protocol.Message {
	m, slug := r.message, r.x.Who.Launch.Slug
	switch {
	case m.Method == protocol.MethodCallTool:
		return m.Failure(protocol.Errorf(protocol.CodeInvalidParams,
			"This launch may not use the tool %.100q of %s", tool, slug))
	case m.Method == protocol.MethodListen:
		return m.Failure(protocol.Errorf(protocol.CodeMethodNotFound,
			"sam local cannot stream, so there is nothing to listen to"))
	case listFields[m.Method] != "":
		return m.Success(object{
			listFields[m.Method]: json.RawMessage(`[]`),
			"resultType":         wire.Encode(protocol.ResultComplete),
			"ttlMs":              json.RawMessage(`0`),
			cacheScopeField:      privateScope,
		})
	}
	return m.Failure(protocol.Errorf(protocol.CodeMethodNotFound,
		"This launch may use only tools of %s, and not %.100q", slug, m.Method))
}

// narrowSubscription limits a subscriptions/listen to changes in the list of tools, unless the launch has the whole
// server.
func (r *relayed) narrowSubscription() {
	if r.message.Method != protocol.MethodListen || r.x.Who.Launch.Whole {
		return
	}
	var listen struct {
		Notifications struct {
			Tools bool `json:"toolsListChanged,omitempty"`
		} `json:"notifications"`
		Meta json.RawMessage `json:"_meta,omitempty"`
	}
	_ = json.Unmarshal(r.message.Params, &listen) // A malformed field is dropped with the rest.
	r.message.Params = wire.Encode(listen)
}
