package broker_test

import (
	"crypto/tls"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tabwire/tabwire/test/rig"
	"github.com/tabwire/tabwire/test/rig/node"
)

// organisation is testdata/organisation.mjs.
type organisation struct {
	node.Script
	t   *testing.T
	url string
}

func startOrganisation(t *testing.T, options rig.Object) organisation {
	t.Helper()
	node.Package(t, "oidc-provider")
	script := node.Start(t, node.Find(t, 20), "organisation.mjs")
	script.Send(options)
	return organisation{script, t, script.Next("issuer")}
}

func (o organisation) env(more ...string) []string {
	return append(more, "TABWIRE_BROKER_ISSUER="+o.url, withBrokerSecret)
}

func (o organisation) set(name string, value any) {
	o.t.Helper()
	o.Send(rig.Object{"set": rig.Object{name: value}})
	o.Next("state")
}

// knows compares paths in the issuer's state, where "token" is what it knows of a live token.
func (o organisation) knows(token string, pairs ...string) {
	o.t.Helper()
	o.Send(rig.Object{"inspect": token})
	o.Want("state", pairs...)
}

// tearDown sweeps if the issuer took longer than a teardown waits.
func tearDown(t *testing.T, s *rig.Server, admin rig.Client, session string) {
	t.Helper()
	if admin.Do("DELETE", "/api/mcp/sessions/"+session, nil).Want(200).Get("pendingRevocations") != "0" {
		awaitRevocations(t, s, admin, session)
	}
}

func awaitRevocations(t *testing.T, s *rig.Server, admin rig.Client, session string) {
	t.Helper()
	s.Sweep()
	rig.Eventually(t, "the revocations", func() bool {
		return admin.Get("/api/mcp/sessions/"+session).Get("pendingRevocations") == "0"
	})
}

func TestOrganisationsBearerTokens(t *testing.T) {
	t.Parallel()
	org := startOrganisation(t, rig.Object{})
	s := rig.Start(t, org.env("TABWIRE_BROKER_CEILING=1h")...)
	s.Admin().Tab(rig.ToolTab("tab", rig.Object{"name": "add"}))
	token := launchedToken(launchAdder(s.Admin(), "one").Want(200, `"warnings":[]`), "tabs")
	other := launchedToken(launchAdder(s.Admin(), "two"), "tabs")
	org.knows(token, "token.scope", "mcp:tabs:add", "token.aud", "tabs", "asked.resource", s.URL+"/mcp", "signIns", "1")
	org.Send(rig.Object{})
	seconds, _ := strconv.Atoi(rig.Pick(org.Next("state"), "asked.requested_expires_in"))
	if seconds < 3500 || seconds > 3600 {
		t.Errorf("asked for %d seconds, with a ceiling of an hour", seconds)
	}
	rig.WantIn(t, s.As(nil).WithBearer(token).CallTool(rig.TabPrefix+"add", nil).ToolText(), "tab add")

	tearDown(t, s, s.Admin(), "one")
	org.knows(token, "token", "")
	s.As(nil).WithBearer(token).RPC("tools/list", nil).Want(401)
	org.knows(other, "token.aud", "tabs")
	s.As(nil).WithBearer(other).RPC("tools/list", nil).Want(200)
}

func wikiFeed(slugs ...string) rig.Object {
	servers := []rig.Object{}
	for _, slug := range slugs {
		servers = append(servers, rig.Object{"slug": slug, "transport": "http", "endpoint": "http://127.0.0.1/" + slug,
			"tools": []rig.Object{{"name": "search"}}})
	}
	return rig.Object{"version": 1, "expires_in": 3600, "servers": servers}
}

func TestOrganisationsDPoPTokens_long(t *testing.T) {
	t.Parallel()
	org := startOrganisation(t, rig.Object{"binding": "dpop"})
	s := rig.Start(t, org.env("TABWIRE_BROKER_BINDING=dpop")...)
	launch := launchAdder(s.Admin(), "one").Want(200, `"warnings":[]`)
	token, key := launchedToken(launch, "tabs"), launchedProofKey(t, launch)
	org.knows(token, "token.jkt", key.thumbprint(), "nonceDemands", "2")
	key.ready(s, token).RPC("tools/list", nil).Want(200)
	s.As(nil).WithBearer(token).RPC("tools/list", nil).Want(401)
	tearDown(t, s, s.Admin(), "one")
	org.knows(token, "token", "")

	org.set("feed", wikiFeed("wiki"))
	s.Admin().Post("/api/mcp/sync", nil).Want(200, `"synced":1`)
}

func TestOrganisationsCertificateBoundTokens_long(t *testing.T) {
	t.Parallel()
	secure, configured := newLoopbackTLS(t), newClientCertificate(t)
	org := startOrganisation(t, rig.Object{"binding": "mtls", "cert": secure.cert, "key": secure.key})
	certFile, keyFile := rig.WriteCertificate(t, configured)
	for _, env := range [][]string{nil, {"TABWIRE_BROKER_TLS_CERT=" + certFile, "TABWIRE_BROKER_TLS_KEY=" + keyFile}} {
		s := secure.startRunner(t, org.env(env...)...)
		admin := secure.presenting(s.Admin())
		launch := launchAdder(admin, "one").Want(200, `"warnings":[]`)
		authServer, err := tls.X509KeyPair([]byte(launch.Get("keys.holder.certificate")),
			[]byte(launch.Get("keys.holder.key")))
		if (err == nil) != (env == nil) {
			t.Fatalf("with %q, the launch's own certificate gave %v", env, err)
		}
		if env != nil {
			authServer = configured
		}
		token := launchedToken(launch, "tabs")
		agent := s.As(nil).WithBearer(token)
		org.knows(token, "token.x5t#S256", sha256URL(authServer.Certificate[0]))
		secure.presenting(agent, authServer).RPC("tools/list", nil).Want(200)
		secure.presenting(agent, newClientCertificate(t)).RPC("tools/list", nil).Want(401)
		tearDown(t, s, admin, "one")
		org.knows(token, "token", "")
	}
}

func TestOrganisationThatDoesNotBindGivesNoToken_long(t *testing.T) {
	t.Parallel()
	org := startOrganisation(t, rig.Object{})
	s := rig.Start(t, org.env("TABWIRE_BROKER_BINDING=dpop")...)
	launchAdder(s.Admin(), "one").Want(200, "did not bind", `"mcpServers":{}`)
	org.knows("", "revocations", "1")
}

func TestOrganisationsEntitlements_long(t *testing.T) {
	t.Parallel()
	org := startOrganisation(t, rig.Object{})
	s := rig.Start(t, org.env()...)
	admin := s.Admin()
	org.set("feed", wikiFeed("wiki", "gone"))
	admin.Post("/api/mcp/sync", nil).Want(200, `"synced":2`)
	org.set("feed", wikiFeed("wiki"))
	admin.Post("/api/mcp/sync", nil).Want(200, `"synced":1`)
	synced := admin.Get("/api/mcp/servers").Want(200, `"slug":"wiki"`, `"freshness":"synced","toolCount":1`)
	if synced.Get("servers.2") != "" {
		t.Errorf("a server outlived its entitlement: %s", synced.Body)
	}

	for why, feed := range map[string]any{
		"status 500": nil, "needs a version": rig.Object{}, "version 2": rig.Object{"version": 2},
	} {
		org.set("feed", feed)
		admin.Post("/api/mcp/sync", nil).Want(502, why)
		admin.Get("/api/mcp/servers").Want(200, synced.Body)
	}

	s.BindPersona("reader", rig.Binding("wiki"))
	token := launchedToken(s.LaunchConfig("one", "reader").Want(200, `"url":"`+org.url+`/through/wiki"`), "wiki")
	org.knows(token, "token.aud", "wiki", "asked.resource", "http://127.0.0.1/wiki")

	brief := wikiFeed("wiki")
	brief["expires_in"] = 1
	org.set("feed", brief)
	admin.Post("/api/mcp/sync", nil).Want(200)
	org.set("feed", nil)
	rig.Eventually(t, "the entitlement to expire", func() bool {
		return rig.ContainsAll(admin.Get("/api/mcp/servers").Body, `"freshness":"expired"`)
	})
	s.LaunchConfig("two", "reader").Want(200, "entitlement has expired", `"mcpServers":{}`)
}

func TestInvalidEntitlementsDoNotHideLaterOnes(t *testing.T) {
	t.Parallel()
	org := startOrganisation(t, rig.Object{})
	admin := rig.Start(t, org.env("TABWIRE_MAX_BROKER_ENTRIES=2")...).Admin()

	org.set("feed", wikiFeed("wiki", "wiki", "tabs", "mail"))
	admin.Post("/api/mcp/sync", nil).Want(200, `"synced":2`, "lists it twice", "the built-in server")
	synced := admin.Get("/api/mcp/servers").Want(200, `"slug":"wiki"`, `"slug":"mail"`)

	// Too many valid entries fail the whole sync.
	org.set("feed", wikiFeed("tabs", "wiki", "mail", "chat"))
	admin.Post("/api/mcp/sync", nil).Want(429, "TABWIRE_MAX_BROKER_ENTRIES")
	admin.Get("/api/mcp/servers").Want(200, synced.Body)

	// Beyond a hundred warnings, the rest are only counted.
	org.set("feed", wikiFeed(append(slices.Repeat([]string{"tabs"}, 105), "wiki")...))
	admin.Post("/api/mcp/sync", nil).Want(200, `"synced":1`, "5 more are left out")
}

func TestOrganisationOnAnotherContract_long(t *testing.T) {
	t.Parallel()
	org := startOrganisation(t, rig.Object{})
	org.set("contract", "2.0")
	admin := rig.Start(t, org.env()...).Admin()
	launchAdder(admin, "one").Want(502, "another version", "2.0")
	admin.Post("/api/mcp/sync", nil).Want(502, "another version", "2.0")
	org.knows("", "signIns", "0")
}

func TestOrganisationThatHangs_long(t *testing.T) {
	t.Parallel()
	org := startOrganisation(t, rig.Object{})
	s := rig.Start(t, org.env()...)
	token := launchedToken(launchAdder(s.Admin(), "one"), "tabs")
	s.EndSession("unknown") // So that no cold start is timed.
	org.set("hanging", true)
	launchAdder(s.Admin(), "two").Want(200, "The issuer gave no token", `"mcpServers":{}`)

	start := time.Now()
	s.EndSession("one").Want(200, `"pendingRevocations":1`)
	if took := time.Since(start); took > 4*time.Second {
		t.Errorf("the teardown took %s", took)
	}
	s.As(nil).WithBearer(token).RPC("tools/list", nil).Want(401)
	org.knows(token, "token.aud", "tabs")

	org.set("hanging", false)
	awaitRevocations(t, s, s.Admin(), "one")
	org.knows(token, "token", "")
}
