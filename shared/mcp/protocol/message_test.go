package protocol

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func TestAResponseRepeatsTheIDExactly(t *testing.T) {
	for _, id := range []string{`9007199254740993`, `18446744073709551616`, `1.50`, `-0`, `"<\u00e9>"`} {
		m, refusal := Parse([]byte(`{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}`))
		got, want := string(wire.Encode(m.Success(struct{}{}))), `{"jsonrpc":"2.0","id":`+id+`,"result":{}}`
		if refusal != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, refusal, want)
		}
	}
}

func TestARefusalCarriesTheIDIfThatIsValid(t *testing.T) {
	longID := strings.Repeat("1", wire.NameBytesMax+1)
	for _, test := range []struct {
		message, id string
		code        int
	}{
		{`{"id":1,`, "null", CodeParse},
		{`null`, "null", CodeInvalidRequest},
		{`{"id":2,"method":"ping"}`, "2", CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":3}`, "3", CodeInvalidRequest},
		{`{"jsonrpc":"2.0","method":5,"id":4}`, "4", CodeInvalidRequest},
		{`{"jsonrpc":"2.0","method":"` + "\xff" + `","id":5}`, "5", CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":{},"method":5}`, "null", CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, "null", CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":null,"method":"ping"}`, "null", CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":` + longID + `,"method":"ping"}`, "null", CodeInvalidRequest},
	} {
		m, refusal := Parse([]byte(test.message))
		if refusal == nil || refusal.Code != test.code || string(m.ResponseID()) != test.id {
			t.Errorf("%.60q gave the id %s and %+v, want %s and %d", test.message, m.ID, refusal, test.id, test.code)
		}
	}
}

func FuzzARoutingHeaderNamesOneTool(f *testing.F) {
	f.Add("greet", "Greet")
	f.Add("é", "=?base64?w6k=?=")
	f.Fuzz(func(t *testing.T, name, other string) {
		header := http.Header{"Mcp-Name": {"=?base64?" + base64.StdEncoding.EncodeToString([]byte(name)) + "?="}}
		if err := (Routing{Method: MethodCallTool, Name: name}).Check(header); err != nil {
			t.Error(err)
		}
		if name != "" && other != name && (Routing{Method: MethodCallTool, Name: other}).Check(header) == nil {
			t.Errorf("the header for %q passes for %q", name, other)
		}
	})
}
