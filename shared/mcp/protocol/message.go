package protocol

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// JSONRPCVersion is the value of [Message.JSONRPC].
const JSONRPCVersion = "2.0"

// Message is a JSON-RPC request, notification or response.
//
// The MCP SDK's jsonrpc package is not used because it reads ids as float64, which changes large integers, and
// because it drops the id of a message that it refuses.
type Message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

// NewRequest returns a request. Its params may be nil.
func NewRequest(id, method string, params any) Message {
	m := NewNotification(method, params)
	m.ID = wire.Encode(id)
	return m
}

// NewNotification returns a notification. Its params may be nil.
func NewNotification(method string, params any) Message {
	m := Message{JSONRPC: JSONRPCVersion, Method: method}
	if params != nil {
		m.Params = wire.Encode(params)
	}
	return m
}

// Success returns the response that answers m with a result.
func (m Message) Success(result any) Message {
	return Message{JSONRPC: JSONRPCVersion, ID: m.ResponseID(), Result: wire.Encode(result)}
}

// Failure returns the response that answers m with an error.
func (m Message) Failure(err *Error) Message {
	return Message{JSONRPC: JSONRPCVersion, ID: m.ResponseID(), Error: wire.Encode(err)}
}

// ResponseID is the id of a response to m. It is null if m has no id.
func (m Message) ResponseID() json.RawMessage {
	if m.ID == nil {
		return json.RawMessage("null")
	}
	return m.ID
}

// IsRequest reports whether m expects a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsResponse reports whether m answers a request.
func (m Message) IsResponse() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

// Parse reads and checks one message from a host, and leaves its params unparsed. With an error it still returns the
// fields that it could read, and the id if that is valid, so that the refusal can be answered and audited.
func Parse(data []byte) (Message, *Error) {
	var m Message
	if err := wire.Decode(data, &m); err != nil {
		if !json.Valid(data) {
			return Message{}, Errorf(CodeParse, "%v", err)
		}
		m.ID = findID(data)
		return m, Errorf(CodeInvalidRequest, "%v", err)
	}
	// JSON-RPC gives a null id to the response to a message that could not be read.
	nullResponse := m.IsResponse() && wire.Absent(m.ID)
	if m.ID != nil && !validID(m.ID) && !nullResponse {
		m.ID = nil
		return m, Errorf(CodeInvalidRequest, "id must be a string or a number, of at most %d bytes", wire.NameBytesMax)
	}
	if m.JSONRPC != JSONRPCVersion || (m.Method == "" && !m.IsResponse()) {
		return m, Errorf(CodeInvalidRequest, `A request needs "jsonrpc": "2.0" and a method`)
	}
	return m, nil
}

// findID returns the valid id, if any, of a message whose decoding may have stopped before it got there.
func findID(data []byte) json.RawMessage {
	var m struct {
		ID json.RawMessage `json:"id"`
	}
	if json.Unmarshal(data, &m) != nil || !validID(m.ID) {
		return nil
	}
	return m.ID
}

// validID reports whether a JSON value is a string or a number that is short enough to send back.
func validID(id json.RawMessage) bool {
	return len(id) > 0 && len(id) <= wire.NameBytesMax && strings.ContainsRune(`"-0123456789`, rune(id[0]))
}

// Error is a JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error with a formatted message.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// The error codes of JSON-RPC.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
)

// The error codes that MCP adds.
const (
	CodeResourceNotFound   = -32002 // The modern era uses CodeInvalidParams instead.
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
)
