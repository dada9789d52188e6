package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabwire/tabwire/test/rig"
)

func wantGone(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is there: %v", path, err)
	}
}

func TestLaunchedAgentGetsOneOfATabsTools(t *testing.T) {
	t.Parallel()
	s := newStageOnTarget(t)
	page := s.openPaired("sse")
	page.awaitCatalog("echo", "hold", "note")
	s.Admin().Post("/api/mcp/local", declared("docs", "tools", []string{"echo", "note"})).Want(200)
	bindPersona(s.Server, "shopper", bound("tabs", "note"), bound("docs"))
	launch := launchConfig(s.Server, "one", "shopper")
	agent := agentOf(t, s.Server, launch, "tabs")

	token := bearerTransport(strings.TrimPrefix(agent.Headers["Authorization"], "Bearer "))
	transport := &mcp.StreamableClientTransport{Endpoint: launch.Get("mcpConfig.mcpServers.tabs.url"), HTTPClient: &http.Client{Transport: token}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	var listed []string
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		listed = append(listed, tool.Name)
	}
	if want := []string{"_hello", "shadowclaw_client_note", "shadowclaw_server_status", "tabs"}; !slices.Equal(listed, want) {
		t.Errorf("the agent sees %v", listed)
	}
	launch.Want(200, `"allowedTools":["mcp__tabs__shadowclaw_client_note","mcp__docs"]`)
	if result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: listed[1], Arguments: rig.Object{"key": "milk"}}); err != nil || result.IsError {
		t.Fatalf("its tool gave %v, %v", result, err)
	}
	wantIn(t, toolText(callTool(agent, "tabs", rig.Object{"command": "call", "tool": "note", "input": rig.Object{"key": "eggs"}})), "eggs")

	for _, name := range []string{"hold", "shadowclaw_client_hold", "absent"} {
		wantIn(t, toolText(callTool(agent, name, rig.Object{"key": "no"})), "error: This launch may not use")
		wantIn(t, toolText(callTool(agent, "tabs", rig.Object{"command": "call", "tool": name})), "error: This launch may not use")
	}
	for _, name := range []string{"list_clients", "read_state", "send_message", "send_notification", "set_active_client"} {
		callTool(agent, "shadowclaw_server_"+name, nil).Want(403)
	}
	callTool(agent, "tabs", rig.Object{"command": "list_tools"}).Want(403)
	rpc(agent, "resources/read", rig.Object{"uri": "tabwire://clients"}).Want(400)
	if hello := toolText(callTool(agent, "_hello", rig.Object{"intent": "hold"})); strings.Contains(hello, "client_hold") {
		t.Errorf("_hello suggests another tool: %s", hello)
	}
	agent.Command(page.invocation("note", rig.Object{"key": "rest"})).Want(401)
	agent.Get("/api/control/events?clientId=agent").Want(401)
	callTool(agentOf(t, s.Server, launch, "docs"), "shadowclaw_client_note", rig.Object{"key": "docs"}).Want(401)
	s.Admin().Get("/api/audit?subject=launch&outcome=denied").Want(200, `"client":"one"`, "shadowclaw_client_hold")

	endSession(s.Server, "one").Want(200, `"state":"ended"`, `"pendingRevocations":0`)
	callTool(agent, "shadowclaw_client_note", rig.Object{"key": "late"}).Want(401)
	page.want(`runs`, `["milk","eggs"]`)
}

func TestLaunchReportsThePolicy(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	s.Admin().Tab(toolTab("shop", rig.Object{"name": "list.items", "annotations": rig.Object{"readOnlyHint": true}}))
	s.Admin().Post("/api/mcp/local", declared("docs", "trust_tier", "trusted")).Want(200)
	bindPersona(s, "reader", bound("docs", "read"), bound("tabs", "list.items"))
	launch := launchConfig(s, "one", "reader").Want(200, `"strictMcpConfig":true`, `"blocksDangerousSkip":false`, `"warnings":[]`,
		`"url":"`+s.URL+`/relay/docs"`, `"preapprovedTools":["mcp__docs__read","mcp__tabs__`)
	rpc(agentOf(t, s, launch, "tabs"), "tools/list", nil).Want(200, `"`+strings.TrimPrefix(launch.Get("allowedTools.1"), "mcp__tabs__")+`"`)

	s.Admin().Tab(toolTab("rival", rig.Object{"name": "list.items"}))
	launchConfig(s, "two", "reader").Want(200, `"blocksDangerousSkip":true`, `"preapprovedTools":["mcp__docs__read"]`)
	bindPersona(s, "empty")
	launchConfig(s, "three", "empty").Want(200, "has no bindings")
	launchConfig(s, "four", "nobody").Want(404, "persona")
}

func TestAgentLearnsNothingOfOtherTabsOrAgents(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	s.Admin().Tab(toolTab("shop", rig.Object{"name": "add"}))
	s.Admin().Tab(toolTab("bank", rig.Object{"name": "pay"}))
	bindPersona(s, "p", bound("tabs", "add", "later"))
	one, two := agentOf(t, s, launchConfig(s, "one", "p"), "tabs"), agentOf(t, s, launchConfig(s, "two", "p"), "tabs")
	if got := toolText(callTool(one, "shadowclaw_client_add", rig.Object{"clientId": "ba"})); !strings.HasPrefix(got, "error") || strings.Contains(got, "bank") {
		t.Errorf("naming another tab gave %s", got)
	}
	wantIn(t, toolText(callTool(one, "shadowclaw_client_later", nil)), "No connected tab offers")
	wantIn(t, toolText(callTool(one, "shadowclaw_client_add", nil)), "shop add")
	result := rig.Object{"command": "result", "commandId": s.SQL(`SELECT id FROM commands`)[0]}
	wantIn(t, toolText(callTool(one, "tabs", result)), "shop add")
	wantIn(t, toolText(callTool(two, "tabs", result)), "error: ")
}

func TestRenewalKeepsOnlyTokensThatAreStillAllowed(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	bindPersona(s, "p", bound("tabs", "a", "b"))
	bindPersona(s, "other")
	first := agentOf(t, s, launchConfig(s, "one", "p"), "tabs")
	ceiling := s.Admin().Get("/api/mcp/sessions/one").Get("expiresAt")
	second := agentOf(t, s, launchConfig(s, "one", "p"), "tabs")
	rpc(first, "tools/list", nil).Want(200)
	launchConfig(s, "one", "other").Want(409, "persona p")

	bindPersona(s, "p", bound("tabs", "a"))
	third, fourth := agentOf(t, s, launchConfig(s, "one", "p"), "tabs"), agentOf(t, s, launchConfig(s, "one", "p"), "tabs")
	rpc(first, "tools/list", nil).Want(401)
	rpc(second, "tools/list", nil).Want(401)
	rpc(third, "tools/list", nil).Want(200)
	s.Admin().Get("/api/mcp/sessions").Want(200, `"expiresAt":`+ceiling, `"scopes":["mcp:tabs:a"]`)

	endSession(s, "one").Want(200)
	endSession(s, "one").Want(200, `"endReason":"teardown"`)
	for _, agent := range []rig.Client{third, fourth} {
		rpc(agent, "tools/list", nil).Want(401)
		token := strings.TrimPrefix(agent.Headers["Authorization"], "Bearer ")
		s.Admin().With("Content-Type", "application/x-www-form-urlencoded").Post("/oauth/introspect", "token="+token).Want(200, `"active":false`)
	}
	launchConfig(s, "one", "p").Want(409, "session_ended")
	s.Admin().Get("/api/mcp/sessions").Want(200, `"sessions":[]`)
	s.Admin().Get("/api/mcp/sessions?all=true").Want(200, `"id":"one"`)
}

func TestTeardownWinsARaceWithALaunch(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	bindPersona(s, "p", bound("tabs"))
	var racing sync.WaitGroup
	for i := range 6 {
		id := fmt.Sprint("race", i)
		racing.Go(func() { endSession(s, id).Want(200) })
		racing.Go(func() {
			if launch := launchConfig(s, id, "p"); launch.Status != 200 {
				launch.Want(409, "session_ended")
			}
		})
	}
	racing.Wait()
	files, _ := filepath.Glob(filepath.Join(s.DataDir, "launches", "*"))
	if left := s.SQL(`SELECT launch_id FROM launch_tokens`); len(left)+len(files) > 0 {
		t.Errorf("tokens of %v and the files %v are left", left, files)
	}
}

func TestSessionEndsByItsLeaseOrCeiling(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	bindPersona(s, "p", bound("tabs"))
	for reason, column := range map[string]string{"lease": "lease_until", "ceiling": "ceiling_at"} {
		path := "/api/mcp/sessions/" + reason
		launch := s.Admin().Post(path+"/launch-config", rig.Object{"personaId": "p", "lease": true, "noFile": true}).Want(200, `"leaseMs":120000`, `"mcpConfigPath":null`)
		s.Admin().Post(path+"/lease", nil).Want(200)
		s.SQL(`UPDATE launches SET `+column+` = now() WHERE id = $1`, reason)
		rpc(agentOf(t, s, launch, "tabs"), "tools/list", nil).Want(401)
		s.Admin().Post(path+"/lease", nil).Want(409, reason)
		s.Admin().Get(path).Want(200, `"endReason":"`+reason+`"`)
	}
	s.Admin().Post("/api/mcp/sessions/unknown/lease", nil).Want(404)
	if s.Stack != nil {
		s.Sweep()
	} else {
		s.Stop() // A runner revokes under its own address.
		s.Restart()
	}
	rig.Eventually(t, "the revocations", func() bool { return len(s.SQL(`SELECT 1 FROM launch_tokens`)) == 0 })
}

func TestRunnerKeepsTheFileOnlyWhileTheSessionRuns(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{})
	bindPersona(s, "p", bound("tabs"))
	launch := launchConfig(s, "one", "p").Want(200)
	content, err := os.ReadFile(launch.Get("mcpConfigPath"))
	if err != nil || strings.Join(strings.Fields(string(content)), "") != strings.ReplaceAll(launch.Get("mcpConfig"), " ", "") {
		t.Errorf("the file holds %s, %v", content, err)
	}
	endSession(s, "one").Want(200)
	wantGone(t, filepath.Dir(launch.Get("mcpConfigPath")))

	elsewhere, running := launchConfig(s, "two", "p").Get("mcpConfigPath"), launchConfig(s, "Two", "p").Get("mcpConfigPath")
	endSession(s.Another(), "two").Want(200)
	s.Stop()
	s.Restart()
	rig.Eventually(t, "the sweep", func() bool { _, err := os.Stat(elsewhere); return err != nil })
	if _, err := os.Stat(running); err != nil {
		t.Error(err)
	}
}

func TestHostileSessionIDsDoNoHarm(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	bindPersona(s, "p", bound("tabs"))
	for _, id := range []string{"..%2F..%2Fescape", "a%2F..", "..%5Cescape", "%24%7BHOME%7D", "a%00b", "-rf", strings.Repeat("a", 101)} {
		launchConfig(s, id, "p").Want(400)
		endSession(s, id).Want(400)
	}
	launchConfig(s, "a__b", "p").Want(200, `"allowedTools":["mcp__tabs"]`)
	launchConfig(s, "c", "../p").Want(400, "personaId")
}

func TestBrokerInTheGateway(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	admin := s.Admin()
	admin.Post("/api/mcp/local", declared("docs")).Want(200)
	bindPersona(s, "p", bound("tabs"), bound("docs"))
	admin.Do("PUT", "/api/mcp/personas/p", rig.Object{"name": "Shopper", "bootPrompt": "Shop with " + s.Token}).Want(200)
	agent := agentOf(t, s, launchConfig(s, "one", "p"), "tabs")
	use := func(tool, command string, arguments rig.Object) string {
		arguments["command"] = command
		return toolText(callTool(admin, tool, arguments))
	}

	wantIn(t, use("servers", "list", rig.Object{}), `"toolCount": 2`)
	wantIn(t, use("servers", "get", rig.Object{"slug": "docs"}), "wipe")
	wantIn(t, use("servers", "sync", rig.Object{}), "org-disabled")
	wantIn(t, use("personas", "list", rig.Object{}), "Shop with [REDACTED]")
	wantIn(t, use("sessions", "list", rig.Object{}), "mcp:docs:*")
	rpc(admin, "prompts/list", nil).Want(200, `"name":"p"`, "Shopper")
	rpc(admin, "prompts/get", rig.Object{"name": "p"}).Want(200, "Shop with [REDACTED]")
	rpc(admin, "resources/read", rig.Object{"uri": "tabwire://sessions"}).Want(200, "running")
	rpc(admin, "resources/read", rig.Object{"uri": "tabwire://sessions/one/brief"}).Want(200, "mcp:tabs:*")
	rpc(admin, "resources/read", rig.Object{"uri": "tabwire://sessions/two/brief"}).Want(400, "-32602")
	rpc(agent, "prompts/list", nil).Want(200, `"prompts":[]`)
	rpc(agent, "prompts/get", rig.Object{"name": "p"}).Want(400, "Unknown prompt")
	rpc(agent, "resources/read", rig.Object{"uri": "tabwire://sessions"}).Want(400)

	if got := use("personas", "unbind", rig.Object{"personaId": "p", "slug": "docs", "confirm": true}); strings.Contains(got, "docs") || !strings.Contains(got, "tabs") {
		t.Errorf("unbind left %s", got)
	}
	wantIn(t, use("personas", "delete", rig.Object{"personaId": "p", "confirm": true}), "removed")
	wantIn(t, use("personas", "get", rig.Object{"personaId": "p"}), "error: No such persona")
	wantIn(t, use("sessions", "end", rig.Object{"sessionId": "on", "confirm": true}), "error: No such session")
	wantIn(t, use("sessions", "end", rig.Object{"sessionId": "one", "confirm": true}), `"ended"`)
	rpc(agent, "tools/list", nil).Want(401)
}

func TestRunningAgentDoesNotGainAServersNewTool(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	s.Admin().Post("/api/mcp/local", declared("docs", "tools", []string{"read"})).Want(200)
	bindPersona(s, "p", bound("docs"))
	agent := agentOf(t, s, launchConfig(s, "one", "p"), "docs")
	s.Admin().Post("/api/mcp/local", declared("docs")).Want(200)
	call := rig.Object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": rig.Object{"name": "wipe"}}
	agent.Post("/relay/docs", call).Want(200, "may not use the tool")
}
