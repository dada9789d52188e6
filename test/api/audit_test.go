package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tabwire/tabwire/test/rig"
)

// auditOf returns each row's tool, command, target and outcome, oldest first.
func auditOf(s *rig.Server, via string) string {
	s.Admin().Get("/api/audit").Want(200) // Waits for rows that are being completed.
	return strings.Join(s.SQL(`SELECT concat_ws(' ', tool, nullif(command, ''), nullif(target, ''), outcome)
		FROM audit WHERE via = $1 ORDER BY id`, via), "\n")
}

func TestEveryToolCallWritesOneAuditRow(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	admin := s.Admin()
	admin.Tab(rig.ToolTab("tab", rig.Object{"name": "add"}, rig.Object{"name": "fail"}))
	admin.CallTool("add", rig.Object{"card": "4111-private", "n": 1}).Want(200)
	admin.With("MCP-Protocol-Version", "2026-07-28").Post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call",`+
		`"params":{"name":"add","arguments":{"n":1, "card":"4111-private"}}}`).Want(200)
	admin.CallTool("tabs", rig.Object{"command": "call", "tool": "fail"}).Want(200)
	admin.CallTool("no\x00such", nil).Want(400)
	admin.With("Mcp-Name", "other").CallTool("_hello", nil).Want(400)
	s.Another("TABWIRE_MCP_GATEWAY_PHASES=observe").Admin().CallTool("add", nil).Want(200, `phase \"operate\"`)
	admin.Post("/mcp", `[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"batched"}}]`).Want(400)
	admin.RPC("tools/list", nil).Want(200)

	const want = "add add tab ok\nadd add tab ok\ntabs call fail tab error\nno\uFFFDsuch error\n" +
		"_hello denied\nadd denied\nbatched denied"
	if got := auditOf(s, "mcp"); got != want {
		t.Errorf("the audit is:\n%s", got)
	}
	page := admin.Get("/api/audit?tool=add&outcome=ok&limit=1").Want(200, `"subject":"control"`)
	older := admin.CallTool("audit", rig.Object{"command": "list", "tool": "add", "before": page.Get("next")}).
		ToolText()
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
	s := rig.Runner(t, rig.Options{Process: true})
	tab := s.Admin().ManualTab()
	rig.StreamCall(t, s.Admin(), rig.Object{"name": "work"})
	tab.Next()
	s.Admin().Begin(rig.CommandTo("tab"))
	tab.Next()
	s.Kill()
	got := s.SQL(`SELECT a.via, a.outcome FROM audit a JOIN commands c ON c.id = a.command_id
		AND c.xmin = a.xmin ORDER BY 1`)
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

	acting.Command(rig.CommandTo("tab")).Want(401)
	acting.With("X-Auth-Token", s.Token).Command(rig.CommandTo("tab")).Want(401)
	acting.With("X-Control-Token", "service-secret").Command(rig.CommandTo("tab")).Want(401)
	service.Get("/api/control/clients").Want(200)
	service.Command(rig.CommandTo("tab", "action", "invoke-tool", "args", rig.Object{"toolName": "pay"})).Want(200)
	service.Command(rig.CommandTo("nobody")).Want(404)
	service.Post("/api/control/pairings", nil).Want(403)
	service.Get("/api/control/events?clientId=x").Want(403)
	service.RPC("tools/list", nil).Want(403)
	service.Get(rig.CommandPath(admin.Command(rig.CommandTo("tab")).Want(200).Get("commandId"))).Want(404)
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
	service.Get("/api/audit?client=helpdesk&outcome=ok").
		Want(200, `"subject":"service","actingSubject":"control","actingClient":"helpdesk"`)
}

func testAuditFigures(t *testing.T, s *rig.Server) {
	start := time.Now().Truncate(time.Minute).Add(-10 * time.Minute)
	add := func(minute time.Duration, count int, outcome string, latencyMs int) {
		s.AddAudit(start.Add(minute*time.Minute), count, outcome, latencyMs)
	}
	add(-1, 9, "ok", 1)
	add(0, 50_500, "ok", 5)
	add(2, 3, "error", 70_000)
	add(2, 2, "denied", 0)
	add(2, 4, "running", 1)

	var calls, errors [3]int
	bands, pages := map[int]int{}, 0
	for before := ""; pages == 0 || before != ""; pages++ {
		var figures struct {
			Periods []struct {
				Calls, Errors int
				Latencies     []int
			}
			Next string
		}
		s.Admin().Get(fmt.Sprintf("/api/audit/figures?subject=load&since=%d&before=%s", start.UnixMilli()+5, before)).
			Want(200).Decode(&figures)
		for i, period := range figures.Periods[:3] {
			calls[i], errors[i] = calls[i]+period.Calls, errors[i]+period.Errors
			for band, count := range period.Latencies {
				if count > 0 {
					bands[band] += count
				}
			}
		}
		before = figures.Next
	}
	got, want := fmt.Sprint(pages, calls, errors, bands), "2 [50500 0 9] [0 0 5] map[0:2 3:50500 22:3]"
	if got != want {
		t.Errorf("pages, calls, errors and latency bands are %s, want %s", got, want)
	}
	s.Admin().Get("/api/audit/figures?periodMs=1").Want(400, "periodMs")
	s.Admin().Get("/api/audit/figures?since=8000000000000").Want(400, "past")
}
