package broker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestCatalogJoinsTabsAndLocalServers(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "TABWIRE_MAX_BROKER_ENTRIES=3")
	admin, marker := s.Admin(), t.TempDir()+"/ran"
	admin.Tab(rig.ToolTab("shop", rig.Object{"name": "add"}))
	admin.Post("/api/mcp/local", rig.DeclaredServer("docs")).Want(200, `"trust_tier":"untrusted"`)
	admin.Post("/api/mcp/local", rig.StdioServer("files", "touch", marker)).Want(200)
	admin.Post("/api/mcp/local", rig.DeclaredServer("down", "tools", nil)).Want(200, "could not be listed")
	admin.Post("/api/mcp/local", rig.DeclaredServer("docs", "tools", nil)).
		Want(200, "could not be listed", `"toolCount":2`)
	admin.Post("/api/mcp/local", rig.DeclaredServer("fourth")).Want(429, "TABWIRE_MAX_BROKER_ENTRIES")
	if got := admin.Post("/api/mcp/sync", nil).Want(200).Body; got != `{"synced":0,"skipped":"org-disabled"}` {
		t.Errorf("sync gave %s", got)
	}

	list := admin.Get("/api/mcp/servers").Want(200)
	for i, want := range []string{"tabs 1 local", "docs 2 local", "down 0 local", "files 0 local"} {
		at := fmt.Sprintf("servers.%d.", i)
		got := fmt.Sprint(list.Get(at+"slug"), " ", list.Get(at+"toolCount"), " ", list.Get(at+"freshness"))
		if got != want {
			t.Errorf("server %d is %s, want %s", i, got, want)
		}
	}
	s.BindPersona("p", rig.Binding("files"))
	s.LaunchConfig("one", "p").Want(200, `"command":"touch"`)
	rig.WantNoFile(t, marker)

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
		{rig.DeclaredServer("../x"), 400, "slug"}, {rig.DeclaredServer("a__b"), 400, "slug"},
		{rig.DeclaredServer("a_"), 400, "slug"}, {rig.DeclaredServer("a:b"), 400, "slug"},
		{rig.DeclaredServer("${HOME}"), 400, "slug"}, {rig.DeclaredServer(""), 400, "slug"},
		{rig.DeclaredServer("tabs"), 409, "built-in"},
		{rig.DeclaredServer("a", "transport", "ws"), 400, "transport"}, {
			rig.DeclaredServer("a", "trust_tier", "high"), 400, "trust_tier",
		},
		{rig.DeclaredServer("a", "endpoint", "file:///etc/passwd"), 400, "endpoint"}, {
			rig.DeclaredServer("a", "command", "sh"), 400, "no command",
		},
		{rig.DeclaredServer("a", "transport", "stdio"), 400, "needs a command"}, {
			rig.DeclaredServer("a", "tools", []string{"x", "x"}), 400, "name of its own",
		},
		{rig.DeclaredServer("a", "endpoint", "http://127.0.0.1:1/${HOME}"), 400, "${"}, {
			rig.StdioServer("a", "echo", "${HOME}"), 400, "${",
		},
		{rig.StdioServer("a", "echo", "a\x00b"), 400, "NUL"}, {
			rig.StdioServer("a", "echo", strings.Repeat("a", 40<<10)), 413, "TABWIRE_MAX_BROKER_TEXT",
		},
		{rig.DeclaredServer("a", "credential", secret), 400, "vault"}, {
			rig.DeclaredServer("a", "credential", rig.Object{"token": secret}), 400, "vault",
		},
		{rig.DeclaredServer("a", "credential", "vault:missing"), 400, "no entry missing"},
		{rig.DeclaredServer("a", "headers", rig.Object{"Authorization": secret}), 400, "vault"}, {
			rig.DeclaredServer("a", "token", secret), 400, "vault",
		},
		{rig.DeclaredServer("a", "endpoint", "http://me:"+secret+"@127.0.0.1:1"), 400, "vault"},
		{rig.DeclaredServer("a", "endpoint", "http://127.0.0.1:1/?api_key="+secret), 400, "vault"},
		{rig.StdioServer("a", "server", "--api-key", secret), 400, "vault"}, {
			rig.StdioServer("a", "env", "GITHUB_TOKEN="+secret, "server"), 400, "vault",
		},
		{rig.StdioServer("a", "server", "ghp_"+strings.Repeat("a", 36)), 400, "vault"},
	} {
		reply := s.Admin().Post("/api/mcp/local", c.server).Want(c.status, c.want)
		if strings.Contains(reply.Body, secret) {
			t.Errorf("the refusal repeats the secret: %s", reply.Body)
		}
	}
	s.Admin().Post("/api/mcp/local",
		rig.StdioServer("a", "npx", "-y", "secret-notes", "--token-file", "/a b/$HOME", "--max-tokens=5")).Want(200)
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
	admin.Do("PUT", "/api/mcp/vault/key", rig.Object{"origin": "https://a.example", "value": "a\r\nb"}).
		Want(400, "line break")

	seen := set(rig.Object{"origin": "HTTP://127.0.0.1:1/mcp"}).Want(200, `"origin":"http://127.0.0.1:1"`).Body
	admin.Post("/api/mcp/local", rig.DeclaredServer("a", "credential", "vault:key", "endpoint", "http://127.0.0.1:2")).
		Want(400, "only for http://127.0.0.1:1")
	admin.Post("/api/mcp/local", rig.DeclaredServer("docs", "credential", "vault:key")).Want(200)

	set(rig.Object{"server": "files", "env": "KEY"}).Want(200)
	for slug, status := range map[string]int{"other": 400, "files": 200} {
		server := rig.StdioServer(slug, "serve")
		server["credential"] = "vault:key"
		admin.Post("/api/mcp/local", server).Want(status)
	}
	s.BindPersona("p", rig.Binding("docs"), rig.Binding("files"))
	s.BindPersona("without", rig.Binding("tabs"))
	launch := s.LaunchConfig("one", "p").
		Want(200, "docs: left out. The vault entry key is only for the stdio server files")
	fetch := func(session, ticket string) rig.Reply {
		return s.As(nil).Post("/api/mcp/sessions/"+session+"/secret", rig.Object{"ticket": ticket, "server": "files"})
	}
	ticket := launch.Get("keys.ticket")
	fetch("one", ticket).Want(200, secret, `"command":"serve"`, `"env":"KEY"`)
	fetch("one", "").Want(401)
	s.LaunchConfig("two", "without").Want(200)
	fetch("two", ticket).Want(401)
	s.As(nil).Post("/api/mcp/sessions/one/secret", rig.Object{"ticket": ticket, "server": "docs"}).Want(403)
	s.EndSession("one").Want(200)
	fetch("one", ticket).Want(401)

	seen += launch.Body + admin.Get("/api/mcp/vault").Want(200, `"name":"key"`).Body + admin.Get("/api/mcp/servers").
		Body +
		admin.Get("/api/audit").
			Want(200, "/secret").Body + fmt.Sprint(s.SQL(`SELECT vault::text FROM vault`)) + s.Output()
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
	admin.Post("/api/mcp/local", rig.DeclaredServer("docs")).Want(200)
	put(rig.Binding("docs")).Want(404, "persona")
	s.BindPersona("p", rig.Binding("docs", "read", "wipe"), rig.Binding("tabs", "not_yet"))
	before := admin.Get("/api/mcp/bindings/p").Want(200, "not_yet").Body

	put(rig.Binding("tabs"), rig.Binding("docs", "read", "drop")).Want(400, "only narrow", "drop")
	put(rig.Binding("tabs"), rig.Binding("nowhere")).Want(400, "no server nowhere")
	put(rig.Binding("tabs"), rig.Binding("tabs")).Want(400, "twice")
	put(rig.Object{"server_slug": "docs", "toolAllow": []string{"read"}}).Want(400, "toolAllow")
	put().Want(400, "bindings")
	for _, tool := range []string{"a mcp:tabs:*", "a,Bash", "a*", "${HOME}", "../a", ""} {
		put(rig.Binding("tabs", tool)).Want(400, "tool_allow")
	}
	admin.Do("PUT", "/api/mcp/personas/p", rig.Object{"name": "Renamed", "boot_prompt": "Be brief."}).
		Want(200, `"bootPrompt":"Be brief."`)
	if after := admin.Get("/api/mcp/bindings/p").Body; after != before {
		t.Errorf("the bindings changed from %s to %s", before, after)
	}

	admin.Post("/api/mcp/local", rig.DeclaredServer("docs", "tools", []string{"read"})).Want(200)
	s.LaunchConfig("one", "p").Want(200, "docs: no longer has wipe", `"scopes":["mcp:docs:read"]`)
	admin.Do("DELETE", "/api/mcp/servers/docs", nil).Want(200)
	s.LaunchConfig("two", "p").Want(200, "docs: left out. The catalog has no server docs",
		`"allowedTools":["mcp__tabs__shadowclaw_client_not_yet"]`)
	put(rig.Binding("docs", "read", "wipe"), rig.Object{"server_slug": "tabs", "tool_allow": []string{}}).Want(200)
	s.LaunchConfig("three", "p").Want(200, "tabs: left out. The binding allows none", `"mcpServers":{}`)

	admin.Get("/api/mcp/personas").Want(200, "Renamed")
	admin.Do("DELETE", "/api/mcp/personas/p", nil).Want(200)
	admin.Get("/api/mcp/bindings/p").Want(404)
}

func TestOnlyAdminWidensWhatAgentsMayDo(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "TABWIRE_SERVICE_TOKEN=a-service-token")
	s.BindPersona("p")
	service := s.As(rig.Headers{"X-Auth-Token": "a-service-token"})
	for _, route := range []string{
		"POST local", "DELETE servers/x", "GET vault", "PUT vault/x", "DELETE vault/x", "PUT personas/p",
		"PUT bindings/p",
		"POST sessions/x/launch-config", "POST sessions/x/lease",
	} {
		method, path, _ := strings.Cut(route, " ")
		service.Do(method, "/api/mcp/"+path, "{}").Want(403, "admin")
	}
	service.Get("/api/mcp/servers").Want(200)
	service.Do("DELETE", "/api/mcp/sessions/x", nil).Want(200)
	s.Admin().Get("/api/audit?subject=service").Want(200, "DELETE /api/mcp/sessions/{id}")
}
