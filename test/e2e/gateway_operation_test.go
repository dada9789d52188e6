package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

// auditOf returns each row's tool, command, target and outcome, oldest first.
func auditOf(s *rig.Server, via string) string {
	s.Admin().Get("/api/audit").Want(200) // Waits for rows that are being completed.
	return strings.Join(s.SQL(`SELECT concat_ws(' ', tool, nullif(command, ''), nullif(target, ''), outcome) FROM audit WHERE via = $1 ORDER BY id`, via), "\n")
}

func TestEveryToolCallWritesOneAuditRow(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	admin := s.Admin()
	admin.Tab(toolTab("tab", rig.Object{"name": "add"}, rig.Object{"name": "fail"}))
	callTool(admin, "add", rig.Object{"card": "4111-private", "n": 1}).Want(200)
	admin.With("MCP-Protocol-Version", "2026-07-28").Post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add","arguments":{"n":1, "card":"4111-private"}}}`).Want(200)
	callTool(admin, "tabs", rig.Object{"command": "call", "tool": "fail"}).Want(200)
	callTool(admin, "no\x00such", nil).Want(400)
	callTool(admin.With("Mcp-Name", "other"), "_hello", nil).Want(400)
	callTool(s.Another("TABWIRE_MCP_GATEWAY_PHASES=observe").Admin(), "add", nil).Want(200, `phase \"operate\"`)
	admin.Post("/mcp", `[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"batched"}}]`).Want(400)
	rpc(admin, "tools/list", nil).Want(200)

	const want = "add add tab ok\nadd add tab ok\ntabs call fail tab error\nno\uFFFDsuch error\n_hello denied\nadd denied\nbatched denied"
	if got := auditOf(s, "mcp"); got != want {
		t.Errorf("the audit is:\n%s", got)
	}
	page := admin.Get("/api/audit?tool=add&outcome=ok&limit=1").Want(200, `"subject":"control"`)
	older := toolText(callTool(admin, "audit", rig.Object{"command": "list", "tool": "add", "before": page.Get("next")}))
	if hash := page.Get("entries.0.argumentsHash"); hash == "" || hash != rig.Pick(older, "entries.0.argumentsHash") ||
		page.Get("entries.0.id") == rig.Pick(older, "entries.0.id") || page.Get("entries.0.size") == "0" {
		t.Errorf("the two pages are %s and %s", page.Body, older)
	}
	if rows := s.SQL(`SELECT id FROM audit WHERE audit::text LIKE '%4111-private%'`); len(rows) > 0 {
		t.Error("the audit holds arguments")
	}
	admin.Get("/api/audit?since=4000000000000").Want(200, `{"entries":[]}`)
	admin.Get("/api/audit?limit=501").Want(400, "limit")

	s.SQL(`UPDATE audit SET id = '01' || repeat('0', 8) || right(id, 16) WHERE outcome <> 'ok'`)
	s.Sweep()
	if got := auditOf(s, "mcp"); got != "add add tab ok\nadd add tab ok\naudit list ok" {
		t.Errorf("after the sweep the audit is:\n%s", got)
	}
}

func TestAuditRowSharesTheCommandsCommitAndOutlivesACrash(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{})
	tab := manualTab(s.Admin())
	streamCall(t, s.Admin(), rig.Object{"name": "work"})
	tab.Next()
	s.Admin().Begin(commandTo("tab"))
	tab.Next()
	s.Kill()
	got := s.SQL(`SELECT a.via, a.outcome FROM audit a JOIN commands c ON c.id = a.command_id AND c.xmin = a.xmin ORDER BY 1`)
	if fmt.Sprint(got) != "[mcp started rest started]" {
		t.Errorf("the rows committed with their commands are %v", got)
	}
}

func TestServiceTokenAndTheAuditOfRESTCalls(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "TABWIRE_SERVICE_TOKEN=service-secret")
	admin := s.Admin()
	admin.Tab(rig.TabOptions{ID: "tab", LoadID: "load", Handle: rig.Echo})
	acting := s.As(rig.Headers{"X-Acting-Subject": "control", "X-Acting-Client": "helpdesk"})
	service := acting.With("X-Auth-Token", "service-secret")

	acting.Command(commandTo("tab")).Want(401)
	acting.With("X-Auth-Token", s.Token).Command(commandTo("tab")).Want(401)
	acting.With("X-Control-Token", "service-secret").Command(commandTo("tab")).Want(401)
	service.Get("/api/control/clients").Want(200)
	service.Command(commandTo("tab", "action", "invoke-tool", "args", rig.Object{"toolName": "pay"})).Want(200)
	service.Command(commandTo("nobody")).Want(404)
	service.Post("/api/control/pairings", nil).Want(403)
	service.Get("/api/control/events?clientId=x").Want(403)
	rpc(service, "tools/list", nil).Want(403)
	service.Get(commandPath(admin.Command(commandTo("tab")).Want(200).Get("commandId"))).Want(404)
	admin.Post("/api/control/clients/revoke", rig.Object{"clientId": "tab"}).Want(200)

	const want = `POST /api/control/command invoke-tool pay tab ok
POST /api/control/command read-state nobody error
POST /api/control/pairings denied
GET /api/control/events denied
POST /mcp denied
POST /api/control/command read-state tab ok
POST /api/control/clients/revoke tab ok`
	if got := auditOf(s, "rest"); got != want {
		t.Errorf("the audit is:\n%s", got)
	}
	service.Get("/api/audit?client=helpdesk&outcome=ok").Want(200, `"subject":"service","actingSubject":"control","actingClient":"helpdesk"`)
}

func TestSettingsChainAndHealth(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "TABWIRE_MCP_GATEWAY_INSTANCE=staging")
	admin := s.Admin()
	set := func(key, value string) rig.Reply {
		return admin.Do("PUT", "/api/settings/"+key, rig.Object{"value": value})
	}
	s.As(nil).Get("/healthz").Want(200, `"instance":"staging"`, `"oauthMode"`, `"resource":"`+s.URL+`/mcp"`, `"visibleTools":14`)

	set("mcp_gateway_phases", "everything").Want(400, "observe, operate and manage")
	set("control_token", "x").Want(400, "No such setting")
	set("mcp_gateway_instance", "prod").Want(200, `"value":"staging","source":"environment","stored":"prod"`)
	set("mcp_gateway_phases", "observe").Want(200)
	later := s.Another().Admin()
	later.Get("/healthz").Want(200, `"instance":"prod"`, `"visibleTools":11`)
	later.Get("/api/settings").Want(200, `"value":"prod","source":"table"`, `"value":"55s","source":"default"`)

	admin.Do("DELETE", "/api/settings/mcp_gateway_instance", nil).Want(200)
	s.Another().Admin().Get("/healthz").Want(200, `"instance":"staging"`)
}

func TestGatewayAloneOnTheRunnersPrivateDatabase(t *testing.T) {
	t.Parallel()
	runner := rig.NewRunner(t, rig.Options{Private: true})
	gateway := rig.NewRunner(t, rig.Options{Private: true, Args: []string{"--only", "gateway"}})
	gateway.DataDir = runner.DataDir
	wantRefusalToStart(t, gateway, "no runner", "--database-url")

	runner.Restart()
	tab := runner.Admin().Tab(toolTab("tab", rig.Object{"name": "add"}))
	host := runner.Admin().At(fmt.Sprint("http://127.0.0.1:", gateway.Port))
	answers := func() bool { return callTool(host, "add", nil).Get("result.content.0.text") == "tab add {}" }
	gateway.Launch()
	rig.Eventually(t, "the gateway to answer", answers)
	host.Get("/healthz").Want(200)
	for _, path := range []string{"/api/control/clients", "/api/control/events?clientId=x", "/demo", "/api/audit"} {
		host.Get(path).Want(404)
	}

	gateway.Kill()
	gateway.Launch()
	rig.Eventually(t, "the gateway to answer after its restart", answers)
	select {
	case <-tab.Ended:
		t.Error("restarting the gateway dropped the tab")
	default:
	}

	runner.Stop()
	runner.Restart() // With its Postgres on another port.
	runner.Admin().Tab(toolTab("tab", rig.Object{"name": "add"}))
	rig.Eventually(t, "the gateway to find the database again", answers)
}
