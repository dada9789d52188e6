package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

// declared is a server that is never dialled, since its tools are given.
func declared(slug string, changes ...any) rig.Object {
	server := rig.Object{"slug": slug, "transport": "http", "endpoint": "http://127.0.0.1:1/mcp", "tools": []any{
		rig.Object{"name": "read", "annotations": rig.Object{"readOnlyHint": true}}, "wipe",
	}}
	for i := 0; i < len(changes); i += 2 {
		server[changes[i].(string)] = changes[i+1]
	}
	return server
}

func stdioServer(slug string, command ...string) rig.Object {
	return rig.Object{"slug": slug, "transport": "stdio", "command": command[0], "args": command[1:]}
}

func TestCatalogJoinsTabsAndLocalServers(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "TABWIRE_MAX_BROKER_ENTRIES=3")
	admin, marker := s.Admin(), t.TempDir()+"/ran"
	admin.Tab(toolTab("shop", rig.Object{"name": "add"}))
	admin.Post("/api/mcp/local", declared("docs")).Want(200, `"trust_tier":"untrusted"`)
	admin.Post("/api/mcp/local", stdioServer("files", "touch", marker)).Want(200)
	admin.Post("/api/mcp/local", declared("down", "tools", nil)).Want(200, "could not be listed")
	admin.Post("/api/mcp/local", declared("docs", "tools", nil)).Want(200, "could not be listed", `"toolCount":2`)
	admin.Post("/api/mcp/local", declared("fourth")).Want(429, "TABWIRE_MAX_BROKER_ENTRIES")
	if got := admin.Post("/api/mcp/sync", nil).Want(200).Body; got != `{"synced":0,"skipped":"org-disabled"}` {
		t.Errorf("sync gave %s", got)
	}

	list := admin.Get("/api/mcp/servers").Want(200)
	for i, want := range []string{"tabs 1 local", "docs 2 local", "down 0 local", "files 0 local"} {
		at := fmt.Sprintf("servers.%d.", i)
		if got := fmt.Sprint(list.Get(at+"slug"), " ", list.Get(at+"toolCount"), " ", list.Get(at+"freshness")); got != want {
			t.Errorf("server %d is %s, want %s", i, got, want)
		}
	}
	bindPersona(s, "p", bound("files"))
	launchConfig(s, "one", "p").Want(200, `"command":"touch"`)
	wantGone(t, marker)

	admin.Do("DELETE", "/api/mcp/servers/docs", nil).Want(200)
	admin.Do("DELETE", "/api/mcp/servers/docs", nil).Want(404)
	admin.Do("DELETE", "/api/mcp/servers/tabs", nil).Want(400, "built in")
}

func TestBadServersAreRefused(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	const secret = "hunter2-hunter2"
	for _, c := range []struct {
		server rig.Object
		status int
		want   string
	}{
		{declared("../x"), 400, "slug"}, {declared("a__b"), 400, "slug"}, {declared("a_"), 400, "slug"}, {declared("a:b"), 400, "slug"},
		{declared("${HOME}"), 400, "slug"}, {declared(""), 400, "slug"}, {declared("tabs"), 409, "built-in"},
		{declared("a", "transport", "ws"), 400, "transport"}, {declared("a", "trust_tier", "high"), 400, "trust_tier"},
		{declared("a", "endpoint", "file:///etc/passwd"), 400, "endpoint"}, {declared("a", "command", "sh"), 400, "no command"},
		{declared("a", "transport", "stdio"), 400, "needs a command"}, {declared("a", "tools", []string{"x", "x"}), 400, "name of its own"},
		{declared("a", "endpoint", "http://127.0.0.1:1/${HOME}"), 400, "${"}, {stdioServer("a", "echo", "${HOME}"), 400, "${"},
		{stdioServer("a", "echo", "a\x00b"), 400, "NUL"}, {stdioServer("a", "echo", strings.Repeat("a", 40<<10)), 413, "TABWIRE_MAX_BROKER_TEXT"},
		{declared("a", "credential", secret), 400, "vault"}, {declared("a", "credential", rig.Object{"token": secret}), 400, "vault"},
		{declared("a", "credential", "vault:missing"), 400, "no entry missing"},
		{declared("a", "headers", rig.Object{"Authorization": secret}), 400, "vault"}, {declared("a", "token", secret), 400, "vault"},
		{declared("a", "endpoint", "http://me:"+secret+"@127.0.0.1:1"), 400, "vault"},
		{declared("a", "endpoint", "http://127.0.0.1:1/?api_key="+secret), 400, "vault"},
		{stdioServer("a", "server", "--api-key", secret), 400, "vault"}, {stdioServer("a", "env", "GITHUB_TOKEN="+secret, "server"), 400, "vault"},
		{stdioServer("a", "server", "ghp_"+strings.Repeat("a", 36)), 400, "vault"},
	} {
		if reply := s.Admin().Post("/api/mcp/local", c.server).Want(c.status, c.want); strings.Contains(reply.Body, secret) {
			t.Errorf("the refusal repeats the secret: %s", reply.Body)
		}
	}
	s.Admin().Post("/api/mcp/local", stdioServer("a", "npx", "-y", "secret-notes", "--token-file", "/a b/$HOME", "--max-tokens=5")).Want(200)
}

func TestVaultKeepsValuesToItself(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	const secret = "hunter2-${HOME}"
	admin := s.Admin()
	set := func(entry rig.Object) rig.Reply {
		entry["value"] = secret
		return admin.Do("PUT", "/api/mcp/vault/key", entry)
	}
	set(rig.Object{}).Want(400, "Pin")
	set(rig.Object{"origin": "https://a.example", "server": "files", "env": "KEY"}).Want(400, "Pin")
	set(rig.Object{"origin": "http://a.example"}).Want(400, "https")
	set(rig.Object{"origin": "https://a.example", "header": "a b"}).Want(400, "header")
	set(rig.Object{"server": "files", "env": "A=B"}).Want(400, "env")
	admin.Do("PUT", "/api/mcp/vault/key", rig.Object{"origin": "https://a.example", "value": "a\r\nb"}).Want(400, "line break")

	seen := set(rig.Object{"origin": "HTTP://127.0.0.1:1/mcp"}).Want(200, `"origin":"http://127.0.0.1:1"`).Body
	admin.Post("/api/mcp/local", declared("a", "credential", "vault:key", "endpoint", "http://127.0.0.1:2")).Want(400, "only for http://127.0.0.1:1")
	admin.Post("/api/mcp/local", declared("docs", "credential", "vault:key")).Want(200)

	set(rig.Object{"server": "files", "env": "KEY"}).Want(200)
	for slug, status := range map[string]int{"other": 400, "files": 200} {
		server := stdioServer(slug, "serve")
		server["credential"] = "vault:key"
		admin.Post("/api/mcp/local", server).Want(status)
	}
	bindPersona(s, "p", bound("docs"), bound("files"))
	bindPersona(s, "without", bound("tabs"))
	launch := launchConfig(s, "one", "p").Want(200, "docs: left out. The vault entry key is only for the stdio server files")
	fetch := func(session, ticket string) rig.Reply {
		return s.As(nil).Post("/api/mcp/sessions/"+session+"/secret", rig.Object{"ticket": ticket, "server": "files"})
	}
	ticket := launch.Get("keys.ticket")
	fetch("one", ticket).Want(200, secret, `"command":"serve"`, `"env":"KEY"`)
	fetch("one", "").Want(401)
	launchConfig(s, "two", "without").Want(200)
	fetch("two", ticket).Want(401)
	s.As(nil).Post("/api/mcp/sessions/one/secret", rig.Object{"ticket": ticket, "server": "docs"}).Want(403)
	endSession(s, "one").Want(200)
	fetch("one", ticket).Want(401)

	seen += launch.Body + admin.Get("/api/mcp/vault").Want(200, `"name":"key"`).Body + admin.Get("/api/mcp/servers").Body +
		admin.Get("/api/audit").Want(200, "/secret").Body + fmt.Sprint(s.SQL(`SELECT vault::text FROM vault`)) + s.Output()
	if strings.Contains(seen, "hunter2") || strings.Contains(launch.Get("mcpConfig"), ticket) {
		t.Errorf("a secret is in %s", seen)
	}
	admin.Do("DELETE", "/api/mcp/vault/key", nil).Want(200)
	admin.Do("DELETE", "/api/mcp/vault/key", nil).Want(404)
}

func TestBindingsAreReplacedWholeAndOnlyNarrow(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	admin := s.Admin()
	put := func(bindings ...rig.Object) rig.Reply {
		return admin.Do("PUT", "/api/mcp/bindings/p", rig.Object{"bindings": bindings})
	}
	admin.Post("/api/mcp/local", declared("docs")).Want(200)
	put(bound("docs")).Want(404, "persona")
	bindPersona(s, "p", bound("docs", "read", "wipe"), bound("tabs", "not_yet"))
	before := admin.Get("/api/mcp/bindings/p").Want(200, "not_yet").Body

	put(bound("tabs"), bound("docs", "read", "drop")).Want(400, "only narrow", "drop")
	put(bound("tabs"), bound("nowhere")).Want(400, "no server nowhere")
	put(bound("tabs"), bound("tabs")).Want(400, "twice")
	put(rig.Object{"server_slug": "docs", "toolAllow": []string{"read"}}).Want(400, "toolAllow")
	put().Want(400, "bindings")
	for _, tool := range []string{"a mcp:tabs:*", "a,Bash", "a*", "${HOME}", "../a", ""} {
		put(bound("tabs", tool)).Want(400, "tool_allow")
	}
	admin.Do("PUT", "/api/mcp/personas/p", rig.Object{"name": "Renamed", "boot_prompt": "Be brief."}).Want(200, `"bootPrompt":"Be brief."`)
	if after := admin.Get("/api/mcp/bindings/p").Body; after != before {
		t.Errorf("the bindings changed from %s to %s", before, after)
	}

	admin.Post("/api/mcp/local", declared("docs", "tools", []string{"read"})).Want(200)
	launchConfig(s, "one", "p").Want(200, "docs: no longer has wipe", `"scopes":["mcp:docs:read"]`)
	admin.Do("DELETE", "/api/mcp/servers/docs", nil).Want(200)
	launchConfig(s, "two", "p").Want(200, "docs: left out. The catalog has no server docs", `"allowedTools":["mcp__tabs__shadowclaw_client_not_yet"]`)
	put(bound("docs", "read", "wipe"), rig.Object{"server_slug": "tabs", "tool_allow": []string{}}).Want(200)
	launchConfig(s, "three", "p").Want(200, "tabs: left out. The binding allows none", `"mcpServers":{}`)

	admin.Get("/api/mcp/personas").Want(200, "Renamed")
	admin.Do("DELETE", "/api/mcp/personas/p", nil).Want(200)
	admin.Get("/api/mcp/bindings/p").Want(404)
}

func TestOnlyAdminWidensWhatAgentsMayDo(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "TABWIRE_SERVICE_TOKEN=a-service-token")
	bindPersona(s, "p")
	service := s.As(rig.Headers{"X-Auth-Token": "a-service-token"})
	for _, route := range []string{
		"POST local", "DELETE servers/x", "GET vault", "PUT vault/x", "DELETE vault/x", "PUT personas/p", "PUT bindings/p",
		"POST sessions/x/launch-config", "POST sessions/x/lease",
	} {
		method, path, _ := strings.Cut(route, " ")
		service.Do(method, "/api/mcp/"+path, "{}").Want(403, "admin")
	}
	service.Get("/api/mcp/servers").Want(200)
	service.Do("DELETE", "/api/mcp/sessions/x", nil).Want(200)
	s.Admin().Get("/api/audit?subject=service").Want(200, "DELETE /api/mcp/sessions/{id}")
}
