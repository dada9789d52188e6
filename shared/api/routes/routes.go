// Package routes is the table of every HTTP route: which function serves it,
// and who may call it. The runner and the Lambdas are both mounted from it.
package routes

import (
	"net/netip"

	"github.com/tabwire/tabwire/shared/auth/access"
)

// Function names a folder of functions/, and so one Lambda.
type Function string

// The functions that have routes.
const (
	Register Function = "register"
	Events   Function = "events"
	Messages Function = "messages"
	Commands Function = "commands"
	MCP      Function = "mcp"
	Relay    Function = "relay"
	OAuth    Function = "oauth"
	Push     Function = "push"
	Web      Function = "web"

	Backups      Function = "backups"
	Catalog      Function = "catalog"
	LaunchConfig Function = "launchconfig"
	Teardown     Function = "teardown"

	// These are in the runner only.
	Socket     Function = "socket"
	Signalling Function = "signalling"
	Metrics    Function = "metrics"
)

// Lambda is the function that answers this one's routes on AWS.
func (f Function) Lambda() Function {
	if f == Socket || f == Signalling || f == Metrics {
		return Web
	}
	return f
}

// Streams reports whether the function waits or sends files, and so needs a streamed reply on AWS.
func (f Function) Streams() bool {
	return f == Events || f == Commands || f == MCP || f == Relay || f == Backups
}

// Values of [Route.Scope] for the routes that need none.
const (
	// Open routes need no credential.
	Open access.Scope = "open"
	// Public routes are also served to pages of any origin.
	Public access.Scope = "public"
)

// Route is one method and path.
type Route struct {
	Method   string
	Path     string
	Function Function
	Scope    access.Scope
}

// Pattern is the route as [net/http.ServeMux] writes it.
func (r Route) Pattern() string { return r.Method + " " + r.Path }

// Name is the route in logs and metrics, where requests that have none share one.
func (r Route) Name() string {
	if r.Path == "" {
		return "other"
	}
	return r.Pattern()
}

// Audited reports whether each request is recorded: it changes something or runs
// a command. What tabs send is not, nor a launch's heartbeat, and the gateway records tool calls itself.
func (r Route) Audited() bool {
	return r.Method != "GET" && (r.Scope == access.ScopeAdmin || r.Scope.MetBy(access.Grantable...)) && r.Pattern() != RenewLease
}

// InGateway reports whether an MCP host needs the route, or whoever watches the process.
func (r Route) InGateway() bool {
	if r.Pattern() == ConsoleLogin {
		return false
	}
	return r.Function == MCP || r.Function == Relay || r.isProbe() ||
		((r.Function == OAuth || r.Function == LaunchConfig) && r.Scope != access.ScopeAdmin)
}

// TakesHost reports whether the route is served under a host name that is not
// the server's, as orchestrators and scrapers send. A page that rebinds its name
// learns nothing from a probe, and an address cannot be rebound.
func (r Route) TakesHost(hostname string) bool {
	_, notAddress := netip.ParseAddr(hostname)
	return r.isProbe() || (r.Path == "/api/control/health" && notAddress == nil)
}

func (r Route) isProbe() bool { return r.Path == "/readyz" || r.Path == "/metrics" }

// The patterns of the routes that are treated unlike the others.
const (
	ConsoleLogin = "POST /oauth/console"
	SendCommand  = "POST /api/control/command"
	RenewLease   = "POST /api/mcp/sessions/{id}/lease"
)

// Table is every route.
var Table = []Route{
	{"POST", "/api/control/register", Register, access.ScopeClient},
	{"GET", "/api/control/clients", Register, access.ScopeTabsRead},
	{"POST", "/api/control/clients/approve", Register, access.ScopeAdmin},
	{"POST", "/api/control/clients/revoke", Register, access.ScopeAdmin},
	{"POST", "/api/control/pairings", Register, access.ScopeAdmin},
	{"POST", "/api/control/pair", Register, Open},
	{"GET", "/api/control/devices", Register, access.ScopeAdmin},
	{"DELETE", "/api/control/devices/{id}", Register, access.ScopeAdmin},
	{"POST", "/api/control/token/rotate", Register, access.ScopeAdmin},
	{"GET", "/api/audit", Register, access.ScopeAuditRead},
	{"GET", "/api/audit/figures", Register, access.ScopeAuditRead},
	{"GET", "/api/control/commands", Register, access.ScopeAuditRead},
	{"GET", "/api/mcp/hosts", Register, access.ScopeTabsRead},
	{"GET", "/api/settings", Register, access.ScopeAdmin},
	{"PUT", "/api/settings/{key}", Register, access.ScopeAdmin},
	{"DELETE", "/api/settings/{key}", Register, access.ScopeAdmin},
	{"GET", "/api/diagnostics", Register, access.ScopeAdmin},
	{"GET", "/readyz", Register, Open},
	{"GET", "/metrics", Metrics, access.ScopeAdmin},

	// An admin's login may open only a stream that names no client, as `tabwire doctor` does.
	{"GET", "/api/control/events", Events, access.ScopeClient.Or(access.ScopeAdmin)},
	{"POST", "/api/control/messages", Messages, access.ScopeClient},
	// A socket is authorized after the upgrade, so that the tab can read why it was refused.
	{"GET", "/ws/control", Socket, Open},
	// Signalling only introduces peers, which decide for themselves whom to trust.
	{"GET", "/peerjs", Signalling, Open},
	{"GET", "/peerjs/id", Signalling, Open},

	{"POST", "/api/control/command", Commands, access.ScopeTabsCall},
	{"GET", "/api/control/commands/{id}", Commands, access.ScopeTabsCall},
	{"DELETE", "/api/control/commands/{id}", Commands, access.ScopeTabsCall},
	{"GET", "/api/control/tools", Commands, access.ScopeTabsRead},

	{"GET", "/push/vapid-public-key", Push, access.ScopeClient.Or(access.ScopeTabsRead)},
	{"POST", "/push/subscribe", Push, access.ScopeClient},
	{"DELETE", "/push/subscribe", Push, access.ScopeClient},
	{"GET", "/push/subscriptions", Push, access.ScopeClient.Or(access.ScopeTabsRead)},
	{"GET", "/push/clients", Push, access.ScopeTabsRead},
	{"DELETE", "/push/subscription/{id}", Push, access.ScopeClient.Or(access.ScopeTabsCall)},
	{"POST", "/push/send", Push, access.ScopeClient.Or(access.ScopeTabsCall)},
	{"POST", "/push/broadcast", Push, access.ScopeClient.Or(access.ScopeTabsCall)},
	{"POST", "/push/command", Push, access.ScopeTabsCall},

	{"POST", "/mcp", MCP, access.ScopeGateway},
	{"DELETE", "/mcp", MCP, access.ScopeGateway},
	{"GET", "/healthz", MCP, Open},

	{"GET", "/.well-known/oauth-protected-resource", OAuth, Public},
	{"GET", "/.well-known/oauth-protected-resource/mcp", OAuth, Public},
	{"GET", "/.well-known/oauth-protected-resource/api", OAuth, Public},
	{"GET", "/.well-known/oauth-authorization-server", OAuth, Public},
	{"GET", "/.well-known/oauth-authorization-server/mcp", OAuth, Public},
	{"GET", "/oauth/jwks.json", OAuth, Public},
	{"GET", "/oauth/authorize", OAuth, Open},
	{"POST", "/oauth/authorize", OAuth, Open},
	{"POST", "/oauth/console", OAuth, Open},
	// At these, a client proves itself in OAuth's own ways.
	{"POST", "/oauth/register", OAuth, Public},
	{"POST", "/oauth/token", OAuth, Public},
	{"POST", "/oauth/revoke", OAuth, Public},
	{"POST", "/oauth/introspect", OAuth, Public},
	{"POST", "/api/oauth/console-links", OAuth, access.ScopeAdmin},
	{"GET", "/api/oauth/grants", OAuth, access.ScopeAdmin},
	{"DELETE", "/api/oauth/grants/{id}", OAuth, access.ScopeAdmin},
	{"PUT", "/api/oauth/password", OAuth, access.ScopeAdmin},
	{"POST", "/api/oauth/keys/rotate", OAuth, access.ScopeAdmin},

	{"GET", "/api/mcp/servers", Catalog, access.ScopeBrokerRead},
	{"DELETE", "/api/mcp/servers/{id}", Catalog, access.ScopeAdmin},
	{"POST", "/api/mcp/local", Catalog, access.ScopeAdmin},
	{"POST", "/api/mcp/sync", Catalog, access.ScopeBrokerWrite},
	{"GET", "/api/mcp/vault", Catalog, access.ScopeAdmin},
	{"PUT", "/api/mcp/vault/{id}", Catalog, access.ScopeAdmin},
	{"DELETE", "/api/mcp/vault/{id}", Catalog, access.ScopeAdmin},
	{"GET", "/api/mcp/personas", Catalog, access.ScopeBrokerRead},
	{"GET", "/api/mcp/personas/{id}", Catalog, access.ScopeBrokerRead},
	{"PUT", "/api/mcp/personas/{id}", Catalog, access.ScopeAdmin},
	{"DELETE", "/api/mcp/personas/{id}", Catalog, access.ScopeBrokerWrite},
	{"GET", "/api/mcp/bindings/{id}", Catalog, access.ScopeBrokerRead},
	{"PUT", "/api/mcp/bindings/{id}", Catalog, access.ScopeAdmin},
	{"POST", "/api/mcp/sessions/{id}/launch-config", LaunchConfig, access.ScopeAdmin},
	{"POST", "/api/mcp/sessions/{id}/lease", LaunchConfig, access.ScopeAdmin},
	{"POST", "/api/mcp/sessions/{id}/secret", LaunchConfig, Open}, // Its body has the session's ticket.
	{"GET", "/api/mcp/sessions", Teardown, access.ScopeBrokerRead},
	{"GET", "/api/mcp/sessions/{id}", Teardown, access.ScopeBrokerRead},
	{"DELETE", "/api/mcp/sessions/{id}", Teardown, access.ScopeBrokerWrite},

	{"GET", "/relay/{slug}", Relay, access.ScopeRelay},
	{"POST", "/relay/{slug}", Relay, access.ScopeRelay},
	{"DELETE", "/relay/{slug}", Relay, access.ScopeRelay},

	{"POST", "/api/backup/upload", Backups, access.ScopeClient.Or(access.ScopeOneUpload)},
	{"POST", "/api/backup/complete", Backups, access.ScopeClient.Or(access.ScopeOneUpload)},
	{"GET", "/api/backup/list", Backups, access.ScopeClient.Or(access.ScopeTabsRead)},
	{"GET", "/api/backup/{id}", Backups, access.ScopeClient.Or(access.ScopeBackupsWrite).Or(access.ScopeOneDownload)},
	{"GET", "/api/backup/{id}/file", Backups, access.ScopeClient.Or(access.ScopeBackupsWrite).Or(access.ScopeOneDownload)},
	{"DELETE", "/api/backup/{id}", Backups, access.ScopeClient.Or(access.ScopeBackupsWrite)},

	{"GET", "/api/control/health", Web, Open},
	{"GET", "/openapi.json", Web, Public},
	{"GET", "/tabwire.js", Web, Public},
	{"GET", "/tabwire/{file}", Web, Public},
	{"GET", "/demo", Web, Public},
	{"GET", "/demo/{file}", Web, Public},
	{"GET", "/console", Web, Open},
	{"GET", "/console/{file}", Web, Open},
}
