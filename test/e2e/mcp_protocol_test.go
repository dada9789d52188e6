package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

// inSession opens a session of the legacy era, for a host with some capabilities.
func inSession(c rig.Client, version string, capabilities rig.Object) rig.Client {
	reply := rpc(c.With("MCP-Protocol-Version", ""), "initialize", rig.Object{"protocolVersion": version, "capabilities": capabilities})
	return c.With("Mcp-Session-Id", reply.Want(200).Header.Get("Mcp-Session-Id"))
}

// streamCall posts a tools/call that accepts events. next returns each message of the reply in turn.
func streamCall(t *testing.T, c rig.Client, params rig.Object) (next func() string, hangUp func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	body, _ := json.Marshal(rig.Object{"jsonrpc": "2.0", "id": "call", "method": "tools/call", "params": params})
	request, _ := http.NewRequestWithContext(ctx, "POST", c.URL+"/mcp", bytes.NewReader(body))
	for name, value := range modernUnlessTold(c).With("Accept", "application/json, text/event-stream").Headers {
		request.Header.Set(name, value)
	}
	messages := make(chan string, 100)
	go func() {
		defer close(messages)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return
		}
		defer response.Body.Close()
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if line := strings.TrimPrefix(lines.Text(), "data: "); strings.HasPrefix(line, "{") {
				messages <- line
			}
		}
	}()
	return func() string { t.Helper(); return rig.Receive(t, "a message from /mcp", messages) }, cancel
}

func wantIn(t *testing.T, text string, parts ...string) string {
	t.Helper()
	if !containsAll(text, parts...) {
		t.Fatalf("got %.1000s, want %q in it", text, parts)
	}
	return text
}

// manualTab offers the tool "work", and leaves its commands to the test.
func manualTab(admin rig.Client) *rig.Tab {
	return admin.Tab(rig.TabOptions{ID: "tab", LoadID: "load", Tools: []rig.Object{{"name": "work"}}})
}

func question(command rig.Command, seq int) rig.Object {
	return rig.Object{"commandId": command.CommandID, "seq": seq, "message": "Which one?", "requestedSchema": rig.Object{"type": "object"}}
}

func TestModernEraChecks(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	admin := s.Admin()
	meta := rig.Object{"_meta": rig.Object{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": rig.Object{}}}

	rpc(admin, "tools/list", nil).Want(200, `"resultType":"complete"`, `"ttlMs":0`, `"cacheScope":"private"`, "io.modelcontextprotocol/serverInfo")
	rpc(admin.With("Mcp-Method", "server/discover"), "server/discover", meta).Want(200, `"supportedVersions":["2026-07-28",`)
	rpc(admin.With("Mcp-Name", "=?base64?X2hlbGxv?="), "tools/call", rig.Object{"name": "_hello"}).Want(200)
	rpc(admin.With("Mcp-Name", "other"), "tools/call", rig.Object{"name": "_hello"}).Want(400, "-32020")
	rpc(admin.With("MCP-Protocol-Version", "2099-01-01"), "tools/list", nil).Want(400, "-32022", `"requested":"2099-01-01"`)
	rpc(admin, "ping", nil).Want(404, "-32601")
	callTool(admin, "nonesuch", nil).Want(400, "-32602")
	rpc(admin, "tools/call", rig.Object{"name": "_hello", "arguments": 1}).Want(400, "must be an object")
	admin.Post("/mcp", `{`).Want(400, "-32700", `"id":null`)
	admin.Post("/mcp", `{"jsonrpc":"2.0","id":{},"method":"ping"}`).Want(400, "-32600")
	admin.Get("/mcp").Want(405)

	lenient := s.Another("MCP_GATEWAY_LENIENT=true").Admin()
	for _, c := range []struct {
		version, method string
		params          rig.Object
	}{{"2026-07-28", "server/discover", nil}, {"2026-07-28", "tools/list", meta}, {"", "tools/list", nil}} {
		rpc(admin.With("MCP-Protocol-Version", c.version), c.method, c.params).Want(400, "mcp_gateway_lenient")
		rpc(lenient.With("MCP-Protocol-Version", c.version), c.method, c.params).Want(200, `"result"`)
	}

	for accept, want := range map[string]string{
		"": "application/json", "*/*": "application/json", "application/json": "application/json",
		"text/event-stream": "text/event-stream", "text/event-stream, application/json": "application/json", "text/html": "application/json",
	} {
		if got := rpc(admin.With("Accept", accept), "prompts/list", nil).Want(200, `"prompts":[]`).Header.Get("Content-Type"); got != want {
			t.Errorf("Accept %q was answered with %s", accept, got)
		}
	}
}

func TestSessionsHoldAcrossServers(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, "TABWIRE_MCP_GATEWAY_MAX_SESSIONS=2")
	other := a.Another().URL
	for asked, given := range map[string]string{"2025-03-26": "2025-03-26", "2025-06-18": "2025-06-18", "1999": "2025-11-25"} {
		rpc(a.Admin().With("MCP-Protocol-Version", ""), "initialize", rig.Object{"protocolVersion": asked}).Want(200, `"protocolVersion":"`+given)
	}
	if kept := a.SQL(`SELECT id FROM mcp_sessions`); len(kept) != 2 {
		t.Errorf("%d sessions are kept, with a limit of 2", len(kept))
	}

	host := inSession(a.Admin(), "2025-06-18", nil)
	host.At(other).Post("/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`).Want(202)
	rpc(host.At(other), "ping", nil).Want(200, `"result":{}`)
	rpc(host, "nonesuch", nil).Want(200, "-32601")
	rpc(host, "resources/read", rig.Object{"uri": "tabwire://nothing"}).Want(200, "-32002")
	host.Post("/mcp", `[{"jsonrpc":"2.0","id":1,"method":"ping"}]`).Want(400, "2025-03-26")
	host.At(other).Do("DELETE", "/mcp", nil).Want(204)
	rpc(host, "ping", nil).Want(404, "initialize")

	host = inSession(a.Admin(), "2025-03-26", nil)
	host.Post("/mcp", `[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","method":"notifications/x"},{"jsonrpc":"2.0","id":2,"method":"x"}]`).
		Want(200, `[{"jsonrpc":"2.0","id":1,"result":{}},{"jsonrpc":"2.0","id":2,"error"`)
	a.SQL(`UPDATE mcp_sessions SET principal = 'someone else'`)
	rpc(host, "ping", nil).Want(403)
	host.Do("DELETE", "/mcp", nil).Want(403)
	a.SQL(`UPDATE mcp_sessions SET expires_at = now()`)
	rpc(host, "ping", nil).Want(404)
}

func TestLegacyProgressQuestionAndCancelAcrossServers(t *testing.T) {
	t.Parallel()
	rig.NeedStreams(t) // For progress.
	a := rig.Start(t)
	b := a.Another()
	tab, host := manualTab(b.Admin()), inSession(a.Admin(), "2025-11-25", rig.Object{"elicitation": rig.Object{}})

	next, _ := streamCall(t, host, rig.Object{"name": "work", "_meta": rig.Object{"progressToken": 7}})
	command := tab.Next()
	wantIn(t, string(command.Args), `"wantsProgress":true`, `"canAsk":true`)
	a.Device().Message("command:progress", rig.Object{"commandId": command.CommandID, "progress": 99}).Want(200)
	tab.Send("command:progress", rig.Object{"commandId": command.CommandID, "progress": 1, "total": 2, "message": "\x1b[1mhalf"}).Want(200)
	wantIn(t, next(), `"params":{"progressToken":7,"progress":1,"total":2,"message":"half"}`)

	tab.Send("command:ask", question(command, 1)).Want(200)
	id := rig.Pick(wantIn(t, next(), `"method":"elicitation/create"`, "Which one?"), "id")
	reply := func(action string) rig.Object {
		return rig.Object{"jsonrpc": "2.0", "id": id, "result": rig.Object{"action": action, "content": rig.Object{"n": 2}}}
	}
	inSession(b.Admin(), "2025-11-25", nil).Post("/mcp", reply("decline")).Want(202) // Another session's counts for nothing.
	host.At(b.URL).Post("/mcp", reply("accept")).Want(202)
	if got := tab.Next(); got.Type != "command:answer" {
		t.Fatalf("the tab got %+v", got)
	}
	wantIn(t, b.SQL(`SELECT convert_from(answer, 'utf8') FROM commands`)[0], `"action":"accept","content":{"n":2}`)
	tab.Answer(command, rig.Object{"result": "done"})
	wantIn(t, next(), `"id":"call"`, `"text":"done"`)

	next, _ = streamCall(t, host, rig.Object{"name": "work"})
	command = tab.Next()
	tab.Send("command:ask", question(command, 1)).Want(200)
	wantIn(t, next(), "elicitation/create")
	host.At(b.URL).Post("/mcp", `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"call"}}`).Want(202)
	if got := tab.Next(); got.Type != "command:cancel" || got.CommandID != command.CommandID {
		t.Fatalf("the tab got %+v", got)
	}
	wantIn(t, next(), "cancelled")
}

func TestModernQuestionIsASecondRoundOfTheSameCommand(t *testing.T) {
	t.Parallel()
	a := rig.Start(t)
	b := a.Another()
	tab := manualTab(b.Admin())
	params := rig.Object{"name": "work", "arguments": rig.Object{"n": 1}, "_meta": rig.Object{
		"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": rig.Object{"elicitation": rig.Object{}},
	}}
	host := a.Admin().With("Mcp-Method", "tools/call").With("Mcp-Name", "work")

	next, _ := streamCall(t, host, params)
	command := tab.Next()
	tab.Send("command:ask", question(command, 1)).Want(200)
	state := rig.Pick(wantIn(t, next(), `"resultType":"input_required"`, `"question_1":{"method":"elicitation/create"`), "result.requestState")

	params["requestState"] = state + "x"
	rpc(host, "tools/call", params).Want(400, "-32602", "requestState")
	params["requestState"], params["arguments"] = state, rig.Object{"n": 2}
	rpc(host, "tools/call", params).Want(400, "-32602", "requestState")
	params["arguments"] = rig.Object{"n": 1}
	rpc(host, "tools/call", params).Want(200, "input_required")

	params["inputResponses"] = rig.Object{"question_1": rig.Object{"action": "decline"}}
	next, _ = streamCall(t, host.At(b.URL), params)
	if got := tab.Next(); got.Type != "command:answer" || got.CommandID != command.CommandID {
		t.Fatalf("the tab got %+v", got)
	}
	again := question(command, 2)
	again["key"] = "question_1"
	tab.Send("command:ask", again).Want(200)
	wantIn(t, next(), "input_required")
	rpc(host, "tools/call", params).Want(200, "input_required") // The first answer does not count for it.

	tab.Answer(command, rig.Object{"result": "ran once"})
	rpc(host, "tools/call", params).Want(200, "ran once")
}

func TestQuestionToAHostThatCannotAskIsCancelled(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	tab := manualTab(s.Admin())
	next, _ := streamCall(t, s.Admin(), rig.Object{"name": "work"})
	command := tab.Next()
	if string(command.Args) != `{"toolName":"work","input":{}}` {
		t.Errorf("the tab got %s", command.Args)
	}
	tab.Send("command:ask", question(command, 0)).Want(400, "seq")
	tab.Send("command:ask", question(command, 1)).Want(200)
	wantIn(t, fmt.Sprint(tab.Next().Type, s.SQL(`SELECT convert_from(answer, 'utf8') FROM commands`)), "command:answer", `"action":"cancel"`)
	tab.Answer(command, nil)
	wantIn(t, next(), `"resultType":"complete"`)
}

func TestHangingUpCancelsOnlyInTheModernEra(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{})
	admin := s.Admin()
	tab := manualTab(admin)
	abandoned := func(n int) func() bool {
		return func() bool { return admin.Get("/api/audit?outcome=abandoned").Get(fmt.Sprint("entries.", n)) != "" }
	}

	_, hangUp := streamCall(t, inSession(admin, "2025-11-25", nil), rig.Object{"name": "work"})
	tab.Next()
	hangUp()
	rig.Eventually(t, "the hang-up to be recorded", abandoned(0))
	wantNoCommand(t, admin, tab)

	_, hangUp = streamCall(t, admin, rig.Object{"name": "work"})
	command := tab.Next()
	hangUp()
	if got := tab.Next(); got.Type != "command:cancel" || got.CommandID != command.CommandID {
		t.Fatalf("the tab got %+v", got)
	}
	rig.Eventually(t, "the hang-up to be recorded", abandoned(1))
}

func TestStreamedCallWithAKeyIsJoinedAfterARestart(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{})
	tab, host := manualTab(s.Admin()), s.Admin().With("Idempotency-Key", "k")
	next, _ := streamCall(t, host, rig.Object{"name": "work", "_meta": rig.Object{"progressToken": 1}})
	command := tab.Next()
	tab.Send("command:progress", rig.Object{"commandId": command.CommandID, "progress": 1}).Want(200)
	wantIn(t, next(), "notifications/progress")

	s.Stop()
	if got := next(); got != "" {
		t.Errorf("the stream ended with %s, which a host would not repeat", got)
	}
	s.Restart()
	tab.Answer(command, rig.Object{"result": "once"}).Want(200)
	callTool(host, "work", rig.Object{}).Want(200, `"text":"once"`)
}
