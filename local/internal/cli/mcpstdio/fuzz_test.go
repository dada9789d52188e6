package mcpstdio

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzALineGetsHeadersThatTheServerAccepts(f *testing.F) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":" é\r\nX: y",` + meta + `}}`)
	f.Add(`{"jsonrpc":"2.0","id":"a","method":"resources/read","params":{"uri":"=?base64?YQ==?=",` + meta + `}}`)
	f.Add(`{"id":null}`)
	f.Fuzz(func(t *testing.T, line string) {
		m, refusal := parse([]byte(line))
		if m.ID != nil && !json.Valid(m.ID) {
			t.Errorf("the id %q cannot be sent back", m.ID)
		}
		if refusal != nil {
			return
		}
		for name, values := range m.header() {
			if strings.ContainsAny(values[0], "\r\n\x00") {
				t.Errorf("%s is %q", name, values[0])
			}
		}
		if err := m.routing().Check(m.header()); err != nil {
			t.Error(err)
		}
	})
}
