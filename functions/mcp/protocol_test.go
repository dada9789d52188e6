package mcp_test

import (
	"fmt"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestModernEraChecks(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	admin := s.Admin()
	meta := rig.Object{"_meta": rig.Object{"io.modelcontextprotocol/protocolVersion": "2026-07-28",
		"io.modelcontextprotocol/clientCapabilities": rig.Object{}}}

	admin.RPC("tools/list", nil).Want(200, `"resultType":"complete"`, `"ttlMs":0`, `"cacheScope":"private"`,
		"io.modelcontextprotocol/serverInfo")
	admin.With("Mcp-Method", "server/discover").RPC("server/discover", meta).
		Want(200, `"supportedVersions":["2026-07-28",`)
	admin.With("Mcp-Name", "=?base64?X2hlbGxv?=").RPC("tools/call", rig.Object{"name": "_hello"}).Want(200)
	admin.With("Mcp-Name", "other").RPC("tools/call", rig.Object{"name": "_hello"}).Want(400, "-32020")
	admin.With("MCP-Protocol-Version", "2099-01-01").RPC("tools/list", nil).
		Want(400, "-32022", `"requested":"2099-01-01"`)
	admin.RPC("ping", nil).Want(404, "-32601")
	admin.CallTool("nonesuch", nil).Want(400, "-32602")
	admin.RPC("tools/call", rig.Object{"name": "_hello", "arguments": 1}).Want(400, "must be an object")
	admin.Post("/mcp", `{`).Want(400, "-32700", `"id":null`)
	admin.Post("/mcp", `{"jsonrpc":"2.0","id":{},"method":"ping"}`).Want(400, "-32600")
	admin.Get("/mcp").Want(405)

	lenient := s.Another("MCP_GATEWAY_LENIENT=true").Admin()
	for _, c := range []struct {
		version, method string
		params          rig.Object
	}{{"2026-07-28", "server/discover", nil}, {"2026-07-28", "tools/list", meta}, {"", "tools/list", nil}} {
		admin.With("MCP-Protocol-Version", c.version).RPC(c.method, c.params).Want(400, "mcp_gateway_lenient")
		lenient.With("MCP-Protocol-Version", c.version).RPC(c.method, c.params).Want(200, `"result"`)
	}

	for accept, want := range map[string]string{
		"": "application/json", "*/*": "application/json", "application/json": "application/json",
		"text/event-stream": "text/event-stream", "text/event-stream, application/json": "application/json",
		"text/html": "application/json",
	} {
		got := admin.With("Accept", accept).RPC("prompts/list", nil).
			Want(200, `"prompts":[]`).Header.Get("Content-Type")
		if got != want {
			t.Errorf("Accept %q was answered with %s", accept, got)
		}
	}
}

func TestSessionsHoldAcrossServers(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, "TABWIRE_MCP_GATEWAY_MAX_SESSIONS=2")
	other := a.Another().URL
	for asked, given := range map[string]string{
		"2025-03-26": "2025-03-26", "2025-06-18": "2025-06-18", "1999": "2025-11-25",
	} {
		a.Admin().With("MCP-Protocol-Version", "").RPC("initialize", rig.Object{"protocolVersion": asked}).
			Want(200, `"protocolVersion":"`+given)
	}
	if kept := a.SQL(`SELECT id FROM mcp_sessions`); len(kept) != 2 {
		t.Errorf("%d sessions are kept, with a limit of 2", len(kept))
	}

	host := a.Admin().InSession("2025-06-18", nil)
	host.At(other).Post("/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`).Want(202)
	host.At(other).RPC("ping", nil).Want(200, `"result":{}`)
	host.RPC("nonesuch", nil).Want(200, "-32601")
	host.RPC("resources/read", rig.Object{"uri": "tabwire://nothing"}).Want(200, "-32002")
	host.Post("/mcp", `[{"jsonrpc":"2.0","id":1,"method":"ping"}]`).Want(400, "2025-03-26")
	host.At(other).Do("DELETE", "/mcp", nil).Want(204)
	host.RPC("ping", nil).Want(404, "initialize")

	host = a.Admin().InSession("2025-03-26", nil)
	host.Post("/mcp", `[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","method":"notifications/x"},`+
		`{"jsonrpc":"2.0","id":2,"method":"x"}]`).
		Want(200, `[{"jsonrpc":"2.0","id":1,"result":{}},{"jsonrpc":"2.0","id":2,"error"`)
	a.SQL(`UPDATE mcp_sessions SET principal = 'someone else'`)
	host.RPC("ping", nil).Want(403)
	host.Do("DELETE", "/mcp", nil).Want(403)
	a.SQL(`UPDATE mcp_sessions SET expires_at = now()`)
	host.RPC("ping", nil).Want(404)
}

func TestLegacyProgressQuestionAndCancelAcrossServers(t *testing.T) {
	t.Parallel()
	a := rig.Start(t)
	b := a.Another()
	tab, host := b.Admin().ManualTab(), a.Admin().InSession("2025-11-25", rig.Object{"elicitation": rig.Object{}})

	next, _ := rig.StreamCall(t, host, rig.Object{"name": "work", "_meta": rig.Object{"progressToken": 7}})
	command := tab.Next()
	rig.WantIn(t, string(command.Args), `"wantsProgress":true`, `"canAsk":true`)
	a.Device().Message("command:progress", rig.Object{"commandId": command.CommandID, "progress": 99}).Want(200)
	tab.Send("command:progress", rig.Object{
		"commandId": command.CommandID, "progress": 1, "total": 2, "message": "\x1b[1mhalf",
	}).Want(200)
	rig.WantIn(t, next(), `"params":{"progressToken":7,"progress":1,"total":2,"message":"half"}`)

	tab.Send("command:ask", rig.Question(command, 1)).Want(200)
	id := rig.Pick(rig.WantIn(t, next(), `"method":"elicitation/create"`, "Which one?"), "id")
	reply := func(action string) rig.Object {
		return rig.Object{
			"jsonrpc": "2.0", "id": id, "result": rig.Object{"action": action, "content": rig.Object{"n": 2}},
		}
	}
	// Another session's counts for nothing.
	b.Admin().InSession("2025-11-25", nil).Post("/mcp", reply("decline")).Want(202)
	host.At(b.URL).Post("/mcp", reply("accept")).Want(202)
	if got := tab.Next(); got.Type != "command:answer" {
		t.Fatalf("the tab got %+v", got)
	}
	rig.WantIn(t, b.SQL(`SELECT convert_from(answer, 'utf8') FROM commands`)[0], `"action":"accept","content":{"n":2}`)
	tab.Answer(command, rig.Object{"result": "done"})
	rig.WantIn(t, next(), `"id":"call"`, `"text":"done"`)

	next, _ = rig.StreamCall(t, host, rig.Object{"name": "work"})
	command = tab.Next()
	tab.Send("command:ask", rig.Question(command, 1)).Want(200)
	rig.WantIn(t, next(), "elicitation/create")
	host.At(b.URL).Post("/mcp", `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"call"}}`).
		Want(202)
	if got := tab.Next(); got.Type != "command:cancel" || got.CommandID != command.CommandID {
		t.Fatalf("the tab got %+v", got)
	}
	rig.WantIn(t, next(), "cancelled")
}

func TestModernQuestionIsASecondRoundOfTheSameCommand(t *testing.T) {
	t.Parallel()
	a := rig.StartAlsoPolling(t)
	b := a.Another()
	tab := b.Admin().ManualTab()
	params := rig.Object{"name": "work", "arguments": rig.Object{"n": 1}, "_meta": rig.Object{
		"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
		"io.modelcontextprotocol/clientCapabilities": rig.Object{"elicitation": rig.Object{}},
	}}
	host := a.Admin().With("Mcp-Method", "tools/call").With("Mcp-Name", "work")

	next, _ := rig.StreamCall(t, host, params)
	command := tab.Next()
	tab.Send("command:ask", rig.Question(command, 1)).Want(200)
	state := rig.Pick(rig.WantIn(t, next(), `"resultType":"input_required"`,
		`"question_1":{"method":"elicitation/create"`), "result.requestState")

	params["requestState"] = state + "x"
	host.RPC("tools/call", params).Want(400, "-32602", "requestState")
	params["requestState"], params["arguments"] = state, rig.Object{"n": 2}
	host.RPC("tools/call", params).Want(400, "-32602", "requestState")
	params["arguments"] = rig.Object{"n": 1}
	host.RPC("tools/call", params).Want(200, "input_required")

	params["inputResponses"] = rig.Object{"question_1": rig.Object{"action": "decline"}}
	next, _ = rig.StreamCall(t, host.At(b.URL), params)
	if got := tab.Next(); got.Type != "command:answer" || got.CommandID != command.CommandID {
		t.Fatalf("the tab got %+v", got)
	}
	again := rig.Question(command, 2)
	again["key"] = "question_1"
	tab.Send("command:ask", again).Want(200)
	rig.WantIn(t, next(), "input_required")
	host.RPC("tools/call", params).Want(200, "input_required") // The first answer does not count for it.

	tab.Answer(command, rig.Object{"result": "ran once"})
	host.RPC("tools/call", params).Want(200, "ran once")
}

func TestAnAnswerToARunningAskUserReachesTheTab(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t).Admin()
	tab := admin.Tab(rig.TabOptions{ID: "tab", LoadID: "load", Tools: []rig.Object{{"name": "ask_user"}}})
	params := rig.Object{"name": "ask_user", "_meta": rig.Object{
		"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
		"io.modelcontextprotocol/clientCapabilities": rig.Object{"elicitation": rig.Object{}},
	}}
	host := admin.With("Mcp-Method", "tools/call").With("Mcp-Name", "ask_user")
	next, _ := rig.StreamCall(t, host, params)
	command := tab.Next()
	question := rig.Question(command, 1)
	question["key"] = "response"
	tab.Send("command:ask", question).Want(200)

	params["requestState"] = rig.Pick(next(), "result.requestState")
	params["inputResponses"] = rig.Object{"response": rig.Object{"action": "accept", "content": rig.Object{}}}
	next, _ = rig.StreamCall(t, host, params)
	rig.WantIn(t, tab.Next().Type, "command:answer")
	tab.Answer(command, rig.Object{"result": "from the tab"})
	rig.WantIn(t, next(), "from the tab")
}

func TestQuestionToAHostThatCannotAskIsCancelled(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	tab := s.Admin().ManualTab()
	next, _ := rig.StreamCall(t, s.Admin(), rig.Object{"name": "work"})
	command := tab.Next()
	if string(command.Args) != `{"toolName":"work","input":{}}` {
		t.Errorf("the tab got %s", command.Args)
	}
	tab.Send("command:ask", rig.Question(command, 0)).Want(400, "seq")
	tab.Send("command:ask", rig.Question(command, 1)).Want(200)
	rig.WantIn(t, fmt.Sprint(tab.Next().Type, s.SQL(`SELECT convert_from(answer, 'utf8') FROM commands`)),
		"command:answer", `"action":"cancel"`)
	tab.Answer(command, nil)
	rig.WantIn(t, next(), `"resultType":"complete"`)
}

func TestHangingUpCancelsOnlyInTheModernEra(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{})
	admin := s.Admin()
	tab := admin.ManualTab()
	abandoned := func(n int) func() bool {
		return func() bool { return admin.Get("/api/audit?outcome=abandoned").Get(fmt.Sprint("entries.", n)) != "" }
	}

	_, hangUp := rig.StreamCall(t, admin.InSession("2025-11-25", nil), rig.Object{"name": "work"})
	tab.Next()
	hangUp()
	rig.Eventually(t, "the hang-up to be recorded", abandoned(0))
	rig.WantNoCommand(t, admin, tab)

	_, hangUp = rig.StreamCall(t, admin, rig.Object{"name": "work"})
	command := tab.Next()
	hangUp()
	if got := tab.Next(); got.Type != "command:cancel" || got.CommandID != command.CommandID {
		t.Fatalf("the tab got %+v", got)
	}
	rig.Eventually(t, "the hang-up to be recorded", abandoned(1))
}
