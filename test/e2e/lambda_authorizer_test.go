package e2e

import (
	"net/url"
	"testing"

	"github.com/tabwire/tabwire/local/testenv"
	"github.com/tabwire/tabwire/test/rig"
)

const renamedChallenge = "X-Amzn-Remapped-WWW-Authenticate"

func TestLambdaAuthorizerRefusesAsTheHandlerDoes(t *testing.T) {
	t.Parallel()
	s := rig.Lambda(t, rig.Options{})
	const page = "http://localhost:5173"
	for _, headers := range []rig.Headers{
		{"Origin": page}, {"Origin": page, "Authorization": "Bearer a.b.c"}, {"Origin": page, "X-Control-Token": "wrong"},
	} {
		for _, method := range []string{"POST", "DELETE"} {
			got := s.As(headers).Do(method, "/mcp", nil).Want(401)
			wantIn(t, got.Header.Get("Access-Control-Expose-Headers"), "WWW-Authenticate")
			wantIn(t, got.Header.Get("Access-Control-Allow-Origin"), "*")
		}
	}

	// The template repeats the handler's words, which a runner shows.
	got, want := rpc(s.As(nil), "ping", nil).Want(401), rpc(sameDeployment(s).As(nil), "ping", nil).Want(401)
	wantIn(t, want.Header.Get("WWW-Authenticate"), s.URL+"/.well-known/oauth-protected-resource/mcp")
	for _, name := range []string{"WWW-Authenticate", "Content-Type", "Cache-Control"} {
		if got.Header.Get(name) != want.Header.Get(name) {
			t.Errorf("%s is %q in the template, and %q in the handler", name, got.Header.Get(name), want.Header.Get(name))
		}
	}
	if got.Body != want.Body {
		t.Errorf("the body is %q in the template, and %q in the handler", got.Body, want.Body)
	}

	preflight := s.As(rig.Headers{"Origin": page, "Access-Control-Request-Method": "POST"}).Do("OPTIONS", "/mcp", nil).Want(204)
	wantIn(t, preflight.Header.Get("Access-Control-Allow-Origin"), page)
	s.As(nil).Get("/mcp").Want(405)
	rpc(s.As(rig.Headers{"Origin": "https://stranger.example"}), "ping", nil).Want(403, "TABWIRE_CORS_ALLOWED_ORIGINS")
	rpc(s.Admin(), "tools/list", nil).Want(200)
}

func TestLambdaAuthorizerSeesARevocationAtOnce(t *testing.T) {
	t.Parallel()
	s := rig.Lambda(t, rig.Options{})
	s.Admin().Do("PUT", "/api/oauth/password", rig.Object{"password": ownerPassword}).Want(200)
	host := newOAuthHost(t, s)
	tokens := host.login()
	rpc(bearing(s, tokens), "tools/list", nil).Want(200)
	host.post("/oauth/revoke", url.Values{"token": {tokens.Get("access_token")}}).Want(200)
	// Had the authorizer let it through, the header would be renamed.
	wantIn(t, rpc(bearing(s, tokens), "tools/list", nil).Want(401).Header.Get("WWW-Authenticate"), "resource_metadata=")
}

func TestLambdaAuthorizerLeavesScopesToTheHandler(t *testing.T) {
	t.Parallel()
	s := rig.Lambda(t, rig.Options{Env: []string{"TABWIRE_PASSWORD=" + ownerPassword, "TABWIRE_SERVICE_TOKEN=service-secret"}})
	service := s.As(rig.Headers{"X-Auth-Token": "service-secret"})
	service.Get("/api/control/clients").Want(200)
	rpc(service, "tools/list", nil).Want(403, "scope gateway")

	s.Admin().Tab(toolTab("tab", rig.Object{"name": "add"}))
	reader := bearing(s, newOAuthHost(t, s).login("scope", "tabs:read"))
	refusal := callTool(reader, "shadowclaw_client_add", nil).Want(403, "tabs:call")
	wantIn(t, refusal.Header.Get(renamedChallenge), `error="insufficient_scope"`, "tabs:call")
}

func TestLambdaAuthorizerLeavesAnOutageToTheHandler(t *testing.T) {
	t.Parallel()
	postgres := testenv.OwnPostgres(t)
	s := rig.Lambda(t, rig.Options{DatabaseURL: postgres.URL()})
	stranger := s.As(rig.Headers{"X-Control-Token": "unknown"})
	rpc(stranger, "tools/list", nil).Want(401)
	postgres.Stop()
	rpc(stranger, "tools/list", nil).Want(503)
	s.Stack.Retire("authorizer")
	rpc(stranger, "tools/list", nil).Want(503)
}
