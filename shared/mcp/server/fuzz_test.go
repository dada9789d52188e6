package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

func FuzzAMessageIsValidOrGetsAProtocolError(f *testing.F) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"1"}`
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{}}}`, protocol.VersionModern)
	f.Add(`{"jsonrpc":"2.0","id":"a","method":"x","params":{`+meta+`}}`, "1")
	f.Add(`{"jsonrpc":"2.0","id":[],"result":{}}`, "")
	f.Fuzz(func(t *testing.T, body, version string) {
		var m message
		err := m.parse([]byte(body))
		if err == nil {
			err = m.checkHeaders(http.Header{"Mcp-Protocol-Version": {version}}, false)
		}
		if _, ok := errors.AsType[*protocol.Error](err); err != nil && !ok {
			t.Errorf("%v is not a JSON-RPC error", err)
		}
		if m.ID != nil && !json.Valid(m.ID) {
			t.Errorf("the id %q cannot be sent back", m.ID)
		}
		callWithoutID := m.Method == "tools/call" && m.ID == nil
		wrongVersion := m.modern && version != protocol.VersionModern
		if err == nil && (len(m.ID) > wire.NameBytesMax || callWithoutID || wrongVersion) {
			t.Errorf("accepted %+v", m)
		}
	})
}

func TestBadParamsAreRefusedWithTheRequestsID(t *testing.T) {
	var m message
	err := m.parse([]byte(`{"params":{"name":5},"jsonrpc":"2.0","method":"tools/call","id":7}`))
	if err == nil || string(m.ID) != "7" || m.Method != "tools/call" {
		t.Errorf("parse() = %v, with the id %s and the method %q", err, m.ID, m.Method)
	}
}
