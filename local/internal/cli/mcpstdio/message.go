package mcpstdio

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodDiscover    = "server/discover"
	methodListen      = "subscriptions/listen"
	methodList        = "tools/list"
	methodCall        = "tools/call"
)

// envelope is any JSON-RPC message.
type envelope struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

func success(result any) envelope { return envelope{Result: wire.Encode(result)} }

func failure(code int, text string) envelope {
	return envelope{Error: wire.Encode(server.Error{Code: code, Message: text})}
}

// message is one for the server. It goes there as raw; the rest only routes it.
type message struct {
	envelope
	raw    []byte
	params struct {
		Name            string          `json:"name"`
		URI             string          `json:"uri"`
		Cursor          string          `json:"cursor"`
		ProtocolVersion string          `json:"protocolVersion"`
		RequestID       json.RawMessage `json:"requestId"`
		Notifications   *subscriptions  `json:"notifications"`
		Meta            requestMeta     `json:"_meta"`
	}
}

// requestMeta is what makes a request a modern one.
type requestMeta struct {
	Version      string          `json:"io.modelcontextprotocol/protocolVersion"`
	Capabilities json.RawMessage `json:"io.modelcontextprotocol/clientCapabilities,omitempty"`
	ClientInfo   json.RawMessage `json:"io.modelcontextprotocol/clientInfo,omitempty"`
}

// parse reads a line from the host. With an error, the message has an id only if that is valid.
func parse(line []byte) (*message, *server.Error) {
	m := &message{raw: line}
	if !json.Valid(line) {
		return m, &server.Error{Code: server.CodeParse, Message: "Each line must be one JSON value"}
	}
	err := json.Unmarshal(line, &m.envelope)
	if m.ID != nil && !strings.ContainsRune(`"-0123456789`, rune(m.ID[0])) {
		m.ID = nil
		return m, &server.Error{Code: server.CodeInvalidRequest, Message: "The id must be a string or a number"}
	}
	isResponse := m.ID != nil && (m.Result != nil || m.Error != nil)
	if err != nil || m.JSONRPC != "2.0" || (m.Method == "" && !isResponse) {
		return m, &server.Error{Code: server.CodeInvalidRequest, Message: `A message must be one object, with "jsonrpc": "2.0" and a method`}
	}
	_ = json.Unmarshal(m.Params, &m.params) // The server judges the parameters.
	return m, nil
}

// own makes a message of the relay's. It is a notification if id is empty.
func own(id, method string, meta requestMeta) *message {
	m := &message{envelope: envelope{JSONRPC: "2.0", Method: method}}
	if id != "" {
		m.ID = wire.Encode(id)
	}
	if m.params.Meta = meta; m.modern() {
		m.Params = wire.Encode(struct {
			Meta requestMeta `json:"_meta"`
		}{meta})
	}
	m.raw = wire.Encode(m.envelope)
	return m
}

func (m *message) modern() bool { return m.params.Meta.Version != "" }

func (m *message) isRequest() bool { return m.ID != nil && m.Method != "" }

// header is what HTTP adds to a message. The modern era repeats its routing there.
func (m *message) header() http.Header {
	header := http.Header{"Accept": {"application/json, text/event-stream"}}
	if !m.modern() {
		return header
	}
	header.Set(server.VersionHeader, server.EncodeHeader(m.params.Meta.Version))
	header.Set("Mcp-Method", server.EncodeHeader(m.Method))
	switch m.Method {
	case methodCall, "prompts/get":
		header.Set("Mcp-Name", server.EncodeHeader(m.params.Name))
	case "resources/read":
		header.Set("Mcp-Name", server.EncodeHeader(m.params.URI))
	}
	return header
}
