package server

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func FuzzAMessageIsSoundOrGetsAProtocolError(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{}}}`, versionModern)
	f.Add(`{"jsonrpc":"2.0","id":"a","method":"x","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"1"}}}`, "1")
	f.Add(`{"jsonrpc":"2.0","id":[],"result":{}}`, "")
	f.Fuzz(func(t *testing.T, body, version string) {
		var m message
		err := m.parse([]byte(body))
		if err == nil {
			err = m.checkEra(http.Header{"Mcp-Protocol-Version": {version}}, false)
		}
		if _, ok := errors.AsType[*Error](err); err != nil && !ok {
			t.Errorf("%v is no JSON-RPC error", err)
		}
		if m.ID != nil && !json.Valid(m.ID) {
			t.Errorf("the id %q cannot be sent back", m.ID)
		}
		if err == nil && (len(m.ID) > wire.NameBytesMax || (m.Method == "tools/call" && m.ID == nil) || (m.modern && version != versionModern)) {
			t.Errorf("accepted %+v", m)
		}
	})
}

func FuzzARoutingHeaderNamesOneTool(f *testing.F) {
	f.Add("greet", "Greet")
	f.Add("é", "=?base64?w6k=?=")
	f.Fuzz(func(t *testing.T, name, other string) {
		header := http.Header{"Mcp-Name": {"=?base64?" + base64.StdEncoding.EncodeToString([]byte(name)) + "?="}}
		if err := CheckRouting(header, "tools/call", name, ""); err != nil {
			t.Error(err)
		}
		if name != "" && other != name && CheckRouting(header, "tools/call", other, "") == nil {
			t.Errorf("the header for %q passes for %q", name, other)
		}
	})
}
