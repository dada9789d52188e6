package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/tabwire/tabwire/test/rig"
)

func consoleLink(s *rig.Server) string {
	return s.Admin().Post("/api/oauth/console-links", nil).Want(200).Get("url")
}

func TestConsoleLogin(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "TABWIRE_MAX_LOGIN_ATTEMPTS=2")
	setPassword := func() { s.Admin().Do("PUT", "/api/oauth/password", rig.Object{"password": ownerPassword}).Want(200) }
	logIn := func(name, value string) rig.Reply { return s.As(nil).Post("/oauth/console", rig.Object{name: value}) }
	codeOf := func(link string) string { return strings.TrimPrefix(strings.TrimSpace(link), s.URL+"/console#code=") }
	setPassword()
	if s.Stack == nil && (!strings.Contains(s.Output(), s.URL+"/console ") || strings.Contains(s.Output(), "#code=")) {
		t.Errorf("a log should get the console's address, and no code:\n%s", s.Output())
	}

	code := codeOf(s.CLI("console").Stdout)
	page := hostAt(t, s, "tabwire-console", s.URL+"/console")
	page.token(url.Values{"grant_type": {"authorization_code"}, "code": {code}}).Want(400, "invalid_grant")
	linked := logIn("code", code).Want(200, "admin")
	logIn("code", code).Want(400, "used up")
	linked = page.refresh(linked).Want(200, "admin")
	bearing(s, linked).Get("/api/oauth/grants").Want(200, "The Tabwire console")
	bearing(s, linked).Post("/mcp", rig.Object{}).Want(401)

	stale := codeOf(consoleLink(s))
	s.SQL(`UPDATE oauth_grants SET expires_at = expires_at - interval '15 minutes'`)
	logIn("code", stale).Want(400, "expired")

	host := newOAuthHost(t, s)
	logIn("code", host.code().Get("code")).Want(400, "invalid_grant")
	s.As(nil).Get("/oauth/authorize?client_id=tabwire-console&redirect_uri="+url.QueryEscape(page.redirect)).Want(400, "redirect_uri")
	other := bearing(s, host.login("resource", s.URL+"/api"))
	other.Post("/api/oauth/console-links", nil).Want(403)
	wantIn(t, fmt.Sprint(other.Get("/api/control/events").Want(403).Header), `audit:read client"`)

	s.As(rig.Headers{"Origin": "https://anyone.github.io"}).Post("/oauth/console", rig.Object{"password": ownerPassword}).Want(403)
	logIn("password", "").Want(400, "either")
	typed := logIn("password", ownerPassword).Want(200, "admin")
	logIn("password", "a guess").Want(401)
	logIn("password", "another").Want(401)
	logIn("password", ownerPassword).Want(429)
	logIn("code", codeOf(consoleLink(s))).Want(200)
	s.Admin().Get("/api/audit?outcome=denied&subject=anonymous").Want(200, "POST /oauth/console")

	unused := codeOf(consoleLink(s))
	setPassword()
	bearing(s, typed).Get("/api/control/clients").Want(401)
	page.refresh(linked).Want(400, "invalid_grant")
	logIn("code", unused).Want(400)
	other.Get("/api/control/clients").Want(200)
}

// Whoever had a leaked token or password must not stay in through the console.
func TestConsoleLoginsEndWithWhatCouldMakeThem(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{Env: []string{"TABWIRE_PASSWORD=" + ownerPassword}})
	logIn := func(link string) rig.Reply {
		_, code, _ := strings.Cut(link, "#code=")
		return s.As(nil).Post("/oauth/console", rig.Object{"code": code})
	}
	for _, end := range []func(){
		func() {
			s.Admin().Do("PUT", "/api/oauth/password", rig.Object{"password": "another password"}).Want(409, "logged out")
		},
		func() { s.Admin().Post("/api/control/token/rotate", nil).Want(200) },
	} {
		page, unused := bearing(s, logIn(consoleLink(s)).Want(200)), consoleLink(s)
		page.Get("/api/settings").Want(200)
		end()
		page.Get("/api/settings").Want(401)
		logIn(unused).Want(400, "used up")
	}
}

func TestRecentCommandsAndFigures(t *testing.T) {
	t.Parallel()
	const service = "a-service-token-that-is-long-enough"
	s := rig.Start(t, "TABWIRE_SERVICE_TOKEN="+service)
	testRecentCommands(t, s, service)
	testAuditFigures(t, s)
}

func testRecentCommands(t *testing.T, s *rig.Server, service string) {
	admin := s.Admin()
	admin.Tab(rig.TabOptions{ID: "tab", Handle: rig.Echo})
	admin.Command(`{"clientId":"tab","action":"invoke-tool","args":{"toolName":"greet","input":{"to":"private` + strings.Repeat("!", 9000) + `"}}}`).Want(200)
	admin.With("Idempotency-Key", "mine").Command(commandTo("tab", "action", "read-state")).Want(200)
	all := admin.Get("/api/control/commands").Want(200, `"tool":"greet"`, `"subject":"control"`, `"state":"succeeded"`)
	if strings.Contains(all.Body, "private") || strings.Contains(all.Body, "list-tools") || all.Get("commands.0.action") != "read-state" {
		t.Fatalf("want the two commands, newest first and without their arguments: %s", all.Body)
	}
	next := admin.Get("/api/control/commands?limit=1").Want(200, "read-state").Get("next")
	admin.Get("/api/control/commands?limit=1&before="+next).Want(200, "greet")
	admin.Get("/api/control/commands?state=failed").Want(200, `{"commands":[]}`)
	admin.Get("/api/control/commands?limit=501").Want(400, "limit")
	admin.Get("/api/control/commands?idempotencyKey=mine&limit=1").Want(200, `"action":"read-state"`, "}]}")
	s.As(rig.Headers{"X-Auth-Token": service}).Get("/api/control/commands?idempotencyKey=mine").Want(200, `{"commands":[]}`)
	s.Device().Get("/api/control/commands").Want(403)

	// A filter looks through only so many rows, and says where to go on.
	s.SQL(`INSERT INTO commands SELECT copy.* FROM commands c, generate_series(1, 20001) n,
		jsonb_populate_record(c, jsonb_build_object('id', '7' || n, 'client_id', 'busy', 'idempotency_key', '')) copy WHERE c.action = 'read-state'`)
	next = admin.Get("/api/control/commands?clientId=tab").Want(200, `"commands":[]`).Get("next")
	admin.Get("/api/control/commands?clientId=tab&before="+next).Want(200, "greet", "read-state")
}

// addAudit stands in for many calls by the subject "load", all at one moment.
func addAudit(s *rig.Server, at time.Time, count int, outcome string, latencyMs int) {
	s.SQL(`INSERT INTO audit (id, via, subject, client, acting_subject, acting_client, tool, command, target, command_id, arguments_hash, outcome, latency_ms, size)
		SELECT $1 || lpad(($4::int::bigint * 100000 + n)::text, 16, '0'), 'mcp', 'load', '', '', '', 'greet', '', '', '', '', $3, $4, 0
		FROM generate_series(1, $2::int) n`, ulid.MustNew(ulid.Timestamp(at), nil).String()[:10], count, outcome, latencyMs)
}

func testAuditFigures(t *testing.T, s *rig.Server) {
	start := time.Now().Truncate(time.Minute).Add(-10 * time.Minute)
	add := func(minute time.Duration, count int, outcome string, latencyMs int) {
		addAudit(s, start.Add(minute*time.Minute), count, outcome, latencyMs)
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
		s.Admin().Get(fmt.Sprintf("/api/audit/figures?subject=load&since=%d&before=%s", start.UnixMilli()+5, before)).Want(200).Decode(&figures)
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
	if got, want := fmt.Sprint(pages, calls, errors, bands), "2 [50500 0 9] [0 0 5] map[0:2 3:50500 22:3]"; got != want {
		t.Errorf("pages, calls, errors and latency bands are %s, want %s", got, want)
	}
	s.Admin().Get("/api/audit/figures?periodMs=1").Want(400, "periodMs")
	s.Admin().Get("/api/audit/figures?since=8000000000000").Want(400, "past")
}
