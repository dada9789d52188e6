package apiclient

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzTheResponseIsFoundAfterAnyEvents(f *testing.F) {
	const response = `{"jsonrpc":"2.0","id":1,"result":{}}`
	f.Add(": ping\r\n\r\nevent: message\ndata: {\"jsonrpc\":\"2.0\",\ndata: \"method\":\"notifications/progress\"}")
	f.Add("data: {\"jsonrpc\":\"2.0\",\"id\":2,\"error\":{}}\n\ndata: [")
	f.Fuzz(func(t *testing.T, before string) {
		d := delivery{gateway: new(Gateway), message: MCPRequest{OnEvent: func(event json.RawMessage) {
			if !json.Valid(event) {
				t.Errorf("passed on %q", event)
			}
		}}}
		err := d.readEvents(strings.NewReader(before + "\n\ndata: " + response + "\n\n"))
		if err != nil || !d.answered() || d.reply.Response.Method != "" {
			t.Errorf("got %q, %v", d.reply.Response, err)
		}
	})
}
