package e2e

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestOAuthDiscovery(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	anyPage := s.As(rig.Headers{"Origin": "https://inspector.example", "Host": "localhost"})
	for _, suffix := range []string{"", "/mcp"} {
		anyPage.Get("/.well-known/oauth-protected-resource"+suffix).Want(200, `"resource":"`+s.URL+`/mcp"`, `"authorization_servers":["`+s.URL+`"]`)
		anyPage.Get("/.well-known/oauth-authorization-server"+suffix).Want(200, `"issuer":"`+s.URL+`"`, `"code_challenge_methods_supported":["S256"]`,
			`"client_id_metadata_document_supported":true`, `"authorization_response_iss_parameter_supported":true`, `"none"`, `"private_key_jwt"`)
	}
	if keys := anyPage.Get("/oauth/jwks.json").Want(200, `"alg":"ES256"`); keys.Get("keys.0.d") != "" {
		t.Error("the private key is published")
	}
	anyPage.With("Access-Control-Request-Method", "POST").Do("OPTIONS", "/oauth/token", nil).Want(204)
}

func TestLoginPage(t *testing.T) {
	t.Parallel()
	s := startWithPassword(t)
	const redirect = "http://localhost/callback"
	id := s.As(nil).Post("/oauth/register", rig.Object{
		"client_name": "<script>\u202eEvil", "redirect_uris": []string{redirect}, "token_endpoint_auth_method": "none",
	}).Want(201).Get("client_id")
	h := hostAt(t, s, id, "http://localhost:58135/callback")
	page := h.open("scope", "openid tabs:read audit:read admin", "prompt", "consent")
	wantIn(t, page.page, "&lt;script&gt;Evil", "<strong>localhost:58135</strong>", "a program on your computer", "Read the record")
	wantIn(t, fmt.Sprint(page.header), "frame-ancestors 'none'", "X-Frame-Options:[DENY]", "no-store")
	form := page.form()
	if got := fmt.Sprint(form["scope"]); got != "[tabs:read audit:read]" {
		t.Errorf("the page offers %s", got)
	}

	for name, refused := range map[string]authorization{
		"another browser": hostAt(t, s, id, "").submit(form),
		"no seal":         h.submit(with(form, "seal", "")),
		"another request": h.submit(with(form, "request", h.open().form().Get("request"))),
	} {
		if refused.status != 403 {
			t.Errorf("a form with %s got %d", name, refused.status)
		}
	}
	wantIn(t, h.submit(with(form, "password", "wrong")).page, "That is not the password")
	wantIn(t, h.submit(with(form, "scope", "tabs:call")).page, "at least one thing")
	if denied := h.submit(with(form, "decision", "deny", "password", "")); denied.sent("error") != "access_denied" || denied.sent("iss") != s.URL {
		t.Errorf("denying sent %v", denied.header)
	}

	form["scope"] = []string{"tabs:read", "tabs:call", "admin"}
	done := h.submit(form)
	if done.status != 303 || done.sent("state") != "a b&c" || done.sent("iss") != s.URL {
		t.Fatalf("allowing sent %d %v", done.status, done.header)
	}
	redeem := with(url.Values{}, "grant_type", "authorization_code", "code", done.sent("code"), "code_verifier", page.verifier)
	h.token(with(redeem, "redirect_uri", redirect)).Want(400, "redirect_uri")
	h.token(with(redeem, "redirect_uri", h.redirect)).Want(200, `"scope":"tabs:read"`, `"token_type":"Bearer"`)
}

func TestAuthorizationRequestRefusals(t *testing.T) {
	t.Parallel()
	s := startWithPassword(t)
	h := newOAuthHost(t, s)
	for _, c := range [][3]string{
		{"code_challenge_method", "plain", "invalid_request"}, {"code_challenge_method", "", "invalid_request"},
		{"code_challenge", "", "invalid_request"}, {"response_type", "token", "unsupported_response_type"},
		{"resource", "https://elsewhere.example/mcp", "invalid_target"}, {"resource", s.URL + "/mcp/more", "invalid_target"},
	} {
		if got := h.open(c[0], c[1]); got.sent("error") != c[2] || got.sent("iss") != s.URL || got.sent("state") != "a b&c" {
			t.Errorf("%s=%s gave %d %v", c[0], c[1], got.status, got.header)
		}
	}
	for _, c := range [][2]string{
		{"client_id", "unknown"}, {"client_id", ""}, {"redirect_uri", "https://evil.example/callback"},
		{"redirect_uri", h.redirect + "/"}, {"redirect_uri", h.redirect + "?x=1"}, {"redirect_uri", "https://host.example:444/callback"},
	} {
		if got := h.open(c[0], c[1], "code_challenge", ""); got.status != 400 || got.header.Get("Location") != "" {
			t.Errorf("%s=%s gave %d %v", c[0], c[1], got.status, got.header)
		}
	}
	for _, resource := range []string{"", s.URL + "/mcp/", strings.ToUpper(s.URL) + "/mcp", s.URL} {
		tokens := h.token(with(h.code("resource", resource), "resource", resource)).Want(200)
		rpc(bearing(s, tokens), "tools/list", nil).Want(200)
	}
}

func TestRegistration(t *testing.T) {
	t.Parallel()
	s := startWithPassword(t)
	register := func(fields rig.Object) rig.Reply { return s.As(nil).Post("/oauth/register", fields) }
	for _, unsafe := range []string{"javascript:alert(1)", "data:text/html,x", "file:///etc/passwd", "http://host.example/cb", "https://a.example/#x", "https://good@evil.example/", "/relative",
		"microsoft-edge:https://evil.example/", "x-safari-https://evil.example/"} {
		register(rig.Object{"redirect_uris": []string{unsafe}}).Want(400, `"error":"invalid_redirect_uri"`)
	}
	register(rig.Object{"redirect_uris": "one"}).Want(400, `"error":"invalid_client_metadata"`)

	const cursor = "cursor://anysphere.cursor-mcp/oauth/callback"
	registered := register(rig.Object{
		"redirect_uris": []string{cursor, "http://unsafe.example/"}, "application_type": "web", "client_id": "tabwire-cli",
		"grant_types": []string{"authorization_code", "client_credentials"}, "scope": "admin", "logo_uri": nil, "software_id": 7,
	}).Want(201, `"redirect_uris":["`+cursor+`"]`, `"grant_types":["authorization_code","refresh_token"]`)
	h, secret := hostAt(t, s, registered.Get("client_id"), cursor), registered.Get("client_secret")
	h.token(url.Values{"grant_type": {"client_credentials"}, "client_secret": {secret}}).Want(400, "unauthorized_client")
	h.token(url.Values{"grant_type": {"password"}, "client_secret": {secret}}).Want(400, "unsupported_grant_type")

	if got := h.open("response_type", "x"); got.status != 400 {
		t.Errorf("a bad request opened an app that was never let in: %d %v", got.status, got.header)
	}
	redeem := h.code("resource", s.URL+"/api")
	h.token(redeem).Want(401, "invalid_client")
	h.token(with(redeem, "client_secret", "wrong")).Want(401, "invalid_client")
	basic := s.As(rig.Headers{"Authorization": "Basic " + base64.StdEncoding.EncodeToString([]byte(h.id+":"+secret))})
	tokens := basic.Post("/oauth/token", redeem.Encode()).Want(200)
	h.refresh(tokens, "client_secret", secret).Want(200)
	bearing(s, tokens).Get("/api/control/clients").Want(200)
	bearing(s, tokens).Post("/api/control/pairings", nil).Want(403, "admin")
	if stored := s.SQL(`SELECT 1 FROM oauth_clients WHERE position($1::bytea IN metadata || secret_hash) > 0`, []byte(secret)); len(stored) > 0 {
		t.Error("the secret is stored in the clear")
	}
}

func TestRegistrationIsLimitedAcrossServers(t *testing.T) {
	t.Parallel()
	a := startWithPassword(t, "TABWIRE_MAX_OAUTH_CLIENTS=2", "TABWIRE_MAX_REGISTRATIONS=4")
	b := sameDeployment(a)
	register := func(s *rig.Server) rig.Reply {
		return s.As(nil).Post("/oauth/register", rig.Object{"redirect_uris": []string{"https://x.example/"}})
	}
	used := newOAuthHost(t, a)
	tokens := used.login()
	register(b).Want(201)
	register(a).Want(429, "TABWIRE_MAX_OAUTH_CLIENTS")
	a.SQL(`UPDATE oauth_clients SET created_at = now() - interval '8 days'`)
	register(b).Want(201)
	register(a).Want(429, "TABWIRE_MAX_REGISTRATIONS")
	// Web pages are counted apart, so that they cannot use up the hosts' share.
	pageAt(a, "https://any.example").Post("/oauth/register", rig.Object{"redirect_uris": []string{"https://x.example/"}}).Want(429, "TABWIRE_MAX_OAUTH_CLIENTS")

	a.SQL(`UPDATE oauth_clients SET created_at = now() - interval '8 days'`)
	a.Sweep()
	if left := a.SQL(`SELECT id FROM oauth_clients`); fmt.Sprint(left) != "["+used.id+"]" {
		t.Errorf("the sweep left %v", left)
	}
	used.refresh(tokens).Want(200)

	closed := a.Another("TABWIRE_OAUTH_REGISTRATION=false")
	register(closed).Want(403, "TABWIRE_OAUTH_REGISTRATION")
	if endpoint := closed.As(nil).Get("/.well-known/oauth-authorization-server").Get("registration_endpoint"); endpoint != "" {
		t.Errorf("the metadata still names %s", endpoint)
	}
}

func TestFirstPasswordAndThrottle(t *testing.T) {
	t.Parallel()
	a := rig.Runner(t, rig.Options{Env: []string{"TABWIRE_MAX_LOGIN_ATTEMPTS=3"}})
	b := sameDeployment(a)
	file, err := os.ReadFile(filepath.Join(a.DataDir, "first-password"))
	first := strings.TrimSpace(string(file))
	if err != nil || strings.Contains(a.Output(), first) || !strings.Contains(b.Output(), "set already") {
		t.Fatalf("%v; the servers printed:\n%s\n%s", err, a.Output(), b.Output())
	}
	wantIn(t, a.SQL(`SELECT hash FROM owner_password`)[0], "$argon2id$")

	owner := newOAuthHost(t, a)
	try := func(h *oauthHost, s *rig.Server, password string) int {
		return h.at(s).submit(with(h.open().form(), "password", password)).status
	}
	fresh := func() *oauthHost { return hostAt(t, a, owner.id, owner.redirect) }
	got := []int{try(fresh(), a, "x"), try(owner, b, first), try(fresh(), b, "x"), try(fresh(), a, "x"), try(fresh(), b, first), try(owner, a, first)}
	if fmt.Sprint(got) != "[401 303 401 401 429 303]" {
		t.Errorf("the attempts gave %v", got)
	}
	a.Admin().Get("/api/audit?subject=anonymous&outcome=denied").Want(200, "POST /oauth/authorize")

	a.Admin().Do("PUT", "/api/oauth/password", rig.Object{"password": "short"}).Want(400, "at least 10")
	a.Admin().Do("PUT", "/api/oauth/password", rig.Object{"password": "cafe\u0301 au lait"}).Want(200)
	if before, after := try(fresh(), b, first), try(fresh(), b, "caf\u00e9 au lait"); before != 401 || after != 303 {
		t.Errorf("the old password gave %d, and the new one %d", before, after)
	}
}

func TestForwardedAddressCountsOnlyBehindATrustedProxy(t *testing.T) {
	t.Parallel()
	for trusted, want := range map[string]int{"false": 429, "true": 201} {
		s := rig.Runner(t, rig.Options{Env: []string{"TABWIRE_MAX_REGISTRATIONS=1", "TABWIRE_TRUST_PROXY=" + trusted}})
		register := func(hops string) rig.Reply {
			return s.As(rig.Headers{"X-Forwarded-For": hops}).Post("/oauth/register", rig.Object{"redirect_uris": []string{"https://x.example/"}})
		}
		register("203.0.113.1").Want(201)
		register("203.0.113.2, 203.0.113.1").Want(429)
		register("203.0.113.1, 203.0.113.2").Want(want)
	}
}
