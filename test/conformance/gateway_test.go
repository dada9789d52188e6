//go:build slow

package conformance

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/tabwire/tabwire/functions/mcp"
	"github.com/tabwire/tabwire/shared/mcp/server"
	"github.com/tabwire/tabwire/shared/tabs/backups/blobs"
	"github.com/tabwire/tabwire/test/internal/browser"
	"github.com/tabwire/tabwire/test/rig"
	"github.com/tabwire/tabwire/test/rig/apptest"
)

// masterKey lets the gateway check the runner's token.
const masterKey = "Y29uZm9ybWFuY2Uta2V5LWNvbmZvcm1hbmNlLWtleSE="

func startRunner(t *testing.T) *rig.Server {
	t.Helper()
	return rig.Runner(t, rig.Options{Production: true, Env: []string{"TABWIRE_MASTER_KEY=" + masterKey}})
}

// openFixtureTab pairs a page with the runner. Its `fixtures` is the module testdata/fixtures.js.
func openFixtureTab(t *testing.T, runner *rig.Server) *browser.Page {
	t.Helper()
	site := httptest.NewServer(http.FileServer(http.Dir("testdata")))
	t.Cleanup(site.Close)
	page := browser.New(t).Open(site.URL)
	code := runner.Admin().Post("/api/control/pairings", rig.Object{}).Want(200).Get("code")
	page.Run(`Promise.all([import(%s), import("./fixtures.js")]).then(async ([{connect}, fixtures]) => {
		window.fixtures = fixtures;
		await connect({label: "fixtures", pairingCode: %s, tools: fixtures.tools});
	})`, runner.URL+"/tabwire.js", code)
	return page
}

// serveGateway starts a second instance on the runner's database, and returns the URL of its /mcp.
func serveGateway(t *testing.T, runner *rig.Server) string {
	t.Helper()
	listening := httptest.NewUnstartedServer(nil)
	address := url.URL{Scheme: "http", Host: listening.Listener.Addr().String(), Path: "/mcp"}
	a := apptest.Open(t, map[string]string{
		"TABWIRE_CONTROL_TOKEN": runner.Token,
		"TABWIRE_PORT":          address.Port(), "TABWIRE_DATABASE_URL": runner.DatabaseURL,
		"TABWIRE_MASTER_KEY": masterKey,
		// The suite calls tools by their own names, and compares a schema with the one that it described.
		"TABWIRE_MCP_GATEWAY_TOOL_PREFIX": "", "TABWIRE_MCP_GATEWAY_FLATTEN_SCHEMAS": "false",
	}, slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	gateway := mcp.Extended(mcp.Deps{
		API: a.API, Archive: a.Backups(blobs.Open(a.Config)), Audit: a.Audit, Broker: a.Broker,
		Calls: a.Calls(), Config: a.Config, Guard: a.Guard, Keys: a.Keys, Push: a.Push(),
		Registry: a.Registry, Sessions: a.Sessions(),
	}, func(tabs server.Backend) server.Backend { return provider{tabs} })
	t.Cleanup(a.Node.Hold())

	anonymous := httptest.NewRecorder()
	gateway.ServeHTTP(anonymous, httptest.NewRequest(http.MethodPost, address.String(), nil))
	if anonymous.Code != http.StatusUnauthorized {
		t.Fatalf("a request with no token got %d: %s", anonymous.Code, anonymous.Body)
	}

	// The suite has no way to send a header.
	listening.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+runner.Token)
		gateway.ServeHTTP(w, r)
	})
	listening.Start()
	t.Cleanup(func() {
		listening.CloseClientConnections()
		listening.Close()
	})
	return address.String()
}
