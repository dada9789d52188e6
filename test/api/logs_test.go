package api_test

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

// logLines waits for a request's last line in a JSON log at debug level, and returns them all.
func logLines(t *testing.T, s *rig.Server, reply rig.Reply) (lines string) {
	t.Helper()
	tag := `"requestId":"` + reply.Header.Get("X-Request-Id") + `"`
	rig.Eventually(t, "the request to be logged", func() bool {
		lines = strings.Join(slices.DeleteFunc(strings.Split(s.Output(), "\n"), func(line string) bool {
			return !strings.Contains(line, tag)
		}), "\n")
		return strings.Contains(lines, `"msg":"request"`)
	})
	return lines
}

func debugJSON(env ...string) []string {
	return append(env, "TABWIRE_LOG_LEVEL=debug", "TABWIRE_LOG_FORMAT=json")
}

func TestRequestIDLeadsToTheCause(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, debugJSON()...)
	idOf := func(offered string) string {
		return s.As(rig.Headers{"X-Request-Id": offered}).Get("/api/control/health").
			Want(200).Header.Get("X-Request-Id")
	}
	rig.WantText(t, idOf("From-a_proxy-1"), "From-a_proxy-1")
	seen := map[string]bool{}
	for _, unfit := range []string{"", "two words", `"},{"a":"`, "é", strings.Repeat("a", 65)} {
		id := idOf(unfit)
		if seen[id] || !regexp.MustCompile(`^\w{16,40}$`).MatchString(id) {
			t.Errorf("offered %q, the request got the id %q", unfit, id)
		}
		seen[id] = true
	}

	refusal := s.As(rig.Headers{"Authorization": "Bearer a.b.c", "Origin": "http://localhost:3000"}).
		Get("/api/control/clients").Want(401)
	rig.WantIn(t, refusal.Header.Get("Access-Control-Expose-Headers"), "X-Request-Id")
	rig.WantIn(t, logLines(t, s, refusal), "access token refused", `"code":"unauthorized"`,
		`"route":"GET /api/control/clients","status":401`)

	s.ExpectErrors = true
	s.SQL(`ALTER TABLE devices RENAME TO elsewhere`)
	failure := s.Admin().Get("/api/control/devices")
	failure.Want(500, "request id "+failure.Header.Get("X-Request-Id"))
	rig.WantIn(t, logLines(t, s, failure), `"level":"ERROR"`, "does not exist", `"status":500`)
}

func TestNoCredentialIsLogged(t *testing.T) {
	t.Parallel()
	const service, wrong, vaulted = "the-service-token-0123456789", "a-mistyped-secret", "a-secret-in-the-vault"
	s := rig.Start(t, debugJSON("TABWIRE_SERVICE_TOKEN="+service)...)
	database, _ := url.Parse(s.DatabaseURL)
	databasePassword, _ := database.User.Password()
	secrets := []string{
		s.Token, service, wrong, vaulted, rig.OwnerPassword, url.QueryEscape(rig.OwnerPassword), databasePassword,
	}
	secret := func(value string) string {
		secrets = append(secrets, value)
		return value
	}
	admin, anonymous := s.Admin(), s.As(nil)

	code := secret(admin.Post("/api/control/pairings", rig.Object{}).Want(200).Get("code"))
	device := secret(anonymous.Post("/api/control/pair", rig.Object{"code": code}).Want(200).Get("token"))
	anonymous.Post("/api/control/pair", rig.Object{"code": code}).Want(401)
	tab := s.As(rig.Headers{"X-Control-Token": device}).Tab(rig.TabOptions{ID: "tab"})
	backingUp := admin.Begin(rig.CommandTo("tab", "action", "trigger-backup"))
	command := tab.Next()
	s.As(rig.Headers{"X-Control-Token": secret(rig.Pick(string(command.Args), "token"))}).Backup("tab", "one").
		Upload("a", "x")
	tab.Answer(command, nil)
	rig.AwaitReply(t, backingUp).Want(200)
	if s.Stack == nil {
		offer := "tabwire.token." + secret(base64.RawURLEncoding.EncodeToString([]byte(device)))
		s.As(rig.Headers{"Sec-WebSocket-Protocol": offer}).Tab(rig.TabOptions{ID: "socket", WebSocket: true}).Close()
	}

	client := anonymous.Post("/oauth/register", rig.Object{"redirect_uris": []string{"https://host.example/cb"}}).
		Want(201)
	host := rig.RegisteredOAuthHost(t, s, client.Get("client_id"), "https://host.example/cb")
	clientSecret := secret(client.Get("client_secret"))
	host.Submit(rig.WithParams(host.Open().Form(), "password", wrong))
	redeem := host.Code()
	secret(redeem.Get("code"))
	secret(redeem.Get("code_verifier"))
	host.Token(rig.WithParams(redeem, "client_secret", wrong)).Want(401)
	basic := secret(base64.StdEncoding.EncodeToString([]byte(host.ID + ":" + clientSecret)))
	tokens := s.As(rig.Headers{"Authorization": "Basic " + basic}).Post("/oauth/token", redeem.Encode()).Want(200)
	secret(tokens.Get("refresh_token"))
	s.AsBearerOf(tokens).RPC("tools/list", nil).Want(200)
	host.Refresh(tokens, "client_secret", clientSecret).Want(200)
	host.Token(rig.WithParams(redeem, "client_secret", clientSecret)).Want(400)

	_, linkCode, _ := strings.Cut(s.ConsoleLink(), "#code=")
	anonymous.Post("/oauth/console", rig.Object{"password": wrong}).Want(401)
	for name, proof := range map[string]string{"code": secret(linkCode), "password": rig.OwnerPassword} {
		secret(anonymous.Post("/oauth/console", rig.Object{name: proof}).Want(200).Get("refresh_token"))
	}

	admin.Do("PUT", "/api/mcp/vault/key", rig.Object{"server": "files", "env": "KEY", "value": vaulted}).Want(200)
	files := rig.StdioServer("files", "serve")
	files["credential"] = "vault:key"
	admin.Post("/api/mcp/local", files).Want(200)
	s.BindPersona("p", rig.Binding("tabs"), rig.Binding("files"))
	launch := s.LaunchConfig("one", "p")
	agent := rig.AgentOf(t, s, launch, "tabs")
	agent.RPC("tools/list", nil).Want(200)
	anonymous.Post("/api/mcp/sessions/one/secret",
		rig.Object{"ticket": secret(launch.Get("keys.ticket")), "server": "files"}).Want(200, vaulted)
	s.EndSession("one").Want(200)

	rig.WantNoneIn(t, admin.Get("/api/audit?limit=500").Want(200, "POST /oauth/console").Body, secrets...)

	var last rig.Reply
	for _, token := range []string{s.Token, device, service, wrong, secret(tokens.Get("access_token")),
		secret(strings.TrimPrefix(agent.Headers["Authorization"], "Bearer "))} {
		s.As(rig.Headers{"Authorization": "Bearer " + token}).RPC("tools/list", nil)
		for _, header := range []string{"X-Control-Token", "X-Auth-Token", "Cookie", "DPoP", "Referer"} {
			s.As(rig.Headers{header: token}).Get("/api/control/clients")
		}
		anonymous.Get("/api/control/clients?token=" + token)
		anonymous.Get("/api/control/clients?%zz&token=" + token)
		anonymous.Get("/nowhere/" + token)
		last = admin.Get(rig.CommandPath(token))
	}

	logLines(t, s, last)
	log := rig.WantIn(t, s.Output(), "wrong password", "client refused", "used twice", "access token refused",
		`"route":"POST /api/backup/upload"`)
	rig.WantNoneIn(t, log, secrets...) // An empty one is in any text, so each was really obtained.
	for line := range strings.Lines(log) {
		if strings.Contains(line, `"level":`) && strings.HasSuffix(line, "\n") &&
			!strings.Contains(line, `"requestId":`) {
			t.Errorf("a line has no request id: %s", line)
		}
	}
}

func TestOrdinaryTrafficIsNotLogged(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{})
	s.Device().Tab(rig.TabOptions{ID: "tab", Handle: rig.Echo}).Send("client:heartbeat", rig.Object{"clientId": "tab"}).
		Want(200)
	s.Admin().Command(rig.CommandTo("tab")).Want(200)
	s.As(nil).Get("/readyz").Want(200)
	notice := s.As(rig.Headers{"Authorization": "Bearer a.b.c"}).Get("/api/control/clients").Want(401)
	s.Stop()
	log := rig.WantIn(t, s.Output(), "level=INFO", "requestId="+notice.Header.Get("X-Request-Id"))
	if strings.Count(log, "level=") != 1 {
		t.Error("more was logged than the refused token")
	}
}
