package relay

import (
	"encoding/json"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

const methodCall = "tools/call"

// message is one JSON-RPC message. The host's own bytes never go up, since the
// server's parser might read another method or tool out of them: what goes up
// is this, written out again.
type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

// params is all of a tools/call that goes up. URI is only read, of other methods.
type params struct {
	Name           string          `json:"name"`
	URI            string          `json:"uri,omitempty"`
	Arguments      json.RawMessage `json:"arguments,omitempty"`
	InputResponses json.RawMessage `json:"inputResponses,omitempty"`
	RequestState   json.RawMessage `json:"requestState,omitempty"`
	Task           json.RawMessage `json:"task,omitempty"`
	Meta           json.RawMessage `json:"_meta,omitempty"`
}

// parse fills in as much as it can even when it fails, for the audit.
func (m *message) parse(body []byte) (named params, err error) {
	err = wire.Decode(body, m)
	if wire.IsObject(m.Params) {
		_ = json.Unmarshal(m.Params, &named) // A name that is no string stays empty, which no tool is called.
	}
	if len(m.ID) > wire.NameBytesMax {
		m.ID = nil
		return named, fault.BadRequest.New("id is over the limit of %d bytes", wire.NameBytesMax)
	}
	switch {
	case err != nil:
		return named, err
	case m.JSONRPC != "2.0" || (m.Method == "") == (m.Result == nil && m.Error == nil):
		return named, fault.BadRequest.New(`A message needs "jsonrpc": "2.0", and either a method or an answer`)
	case m.Method == methodCall && (!m.isRequest() || named.Name == ""):
		return named, fault.BadRequest.New("tools/call needs an id and params.name")
	case m.Method == methodCall:
		named.URI = ""
		m.Params = wire.Encode(named)
	case m.Method == "":
		m.Params = nil
	}
	return named, nil
}

func (m *message) isRequest() bool { return m.Method != "" && !wire.Absent(m.ID) }

func resultFor(id json.RawMessage, result any) []byte {
	return wire.Encode(message{JSONRPC: "2.0", ID: id, Result: wire.Encode(result)})
}

func errorFor(id json.RawMessage, err *server.Error) []byte {
	return wire.Encode(message{JSONRPC: "2.0", ID: id, Error: wire.Encode(err)})
}

// object is a JSON object that is changed in a field or two, and keeps the rest.
type object map[string]json.RawMessage

// objectOf is empty for anything but an object.
func objectOf(raw json.RawMessage) object {
	o := object{}
	if wire.IsObject(raw) {
		_ = json.Unmarshal(raw, &o)
	}
	return o
}

// text is a field that is a string, or "".
func (o object) text(field string) (value string) {
	_ = json.Unmarshal(o[field], &value)
	return value
}
