package main

import (
	"slices"

	"github.com/tabwire/tabwire/shared/auth/jwks"
	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	plainText media = "text/plain"
	page      media = "text/html"
	events    media = "text/event-stream"
	file      media = "application/octet-stream"
	anything  media = "*/*"
)

// operations is every route of shared/api/routes, by tag and then by pattern.
var operations = map[string]map[string]operation{
	"commands": {
		"POST /api/control/command": {
			id: "sendCommand", summary: "Run a command in a tab",
			details: "Answers 200 with the tab's result, even if that is a failure, or 202 at once if wait is false. " +
				"Hanging up cancels nothing. An action on backups also needs backups:write.",
			params: []parameter{idempotencyKey}, body: wire.CommandRequest{},
			reply: wire.Result{}, replies: map[string]any{"202": wire.Command{}}, fails: []int{409, 501, 504},
			headers: map[string]string{"Tabwire-Wake": "What came of waking the device of a client that is offline."},
		},
		"GET /api/control/commands": {
			id: "listCommands", summary: "List everyone's commands, newest first, without arguments or results", reply: wire.CommandPage{},
			params: slices.Concat([]parameter{text("clientId", ""), text("state", ""), text("idempotencyKey", "Finds one of the caller's own.")}, paging),
		},
		"GET /api/control/commands/{id}": {
			id: "getCommand", summary: "Fetch one of the caller's commands",
			params: []parameter{number("waitMs", "Wait this long for it to end.")}, reply: wire.Command{}, fails: []int{504},
		},
		"DELETE /api/control/commands/{id}": {
			id: "cancelCommand", summary: "Cancel one of the caller's commands",
			details: "Once it is delivered, this is only a request to the tab.", reply: wire.Command{},
		},
		"GET /api/control/tools": {
			id: "listTools", summary: "List the tools of the tabs",
			params: []parameter{text("clientId", "By default, every client that is not offline."), flag("stored", "Ask no tab.")}, reply: wire.CatalogList{},
		},
	},

	"clients": {
		"GET /api/control/clients": {
			id: "listClients", summary: "List the clients",
			params: []parameter{flag("all", "Add those that are offline, pending or revoked.")}, reply: wire.ClientList{},
		},
		"POST /api/control/clients/approve": {id: "approveClient", summary: "Let in a pending client", body: wire.ClientRef{}, reply: wire.Client{}, fails: conflict},
		"POST /api/control/clients/revoke":  {id: "revokeClient", summary: "Revoke a client, and its device", body: wire.ClientRef{}, reply: wire.Client{}},
		"POST /api/control/pairings":        {id: "createPairing", summary: "Make a one-time pairing code", body: wire.PairingRequest{}, reply: wire.Pairing{}},
		"POST /api/control/pair":            {id: "pair", summary: "Exchange a code for a device's token", body: wire.PairingCode{}, reply: wire.Token{}, fails: []int{401}},
		"GET /api/control/devices":          {id: "listDevices", summary: "List the paired devices", reply: wire.DeviceList{}},
		"DELETE /api/control/devices/{id}":  {id: "revokeDevice", summary: "Revoke a device", reply: wire.Revocation{}},
	},

	"tabs": {
		"POST /api/control/register": {id: "register", summary: "Register a tab", body: wire.Register{}, reply: wire.Registered{}},
		"POST /api/control/messages": {id: "sendMessage", summary: "Send a tab's message to the server", body: wire.Message{}, reply: wire.Receipt{}},
		"GET /api/control/events": {
			id: "streamEvents", summary: "Open a tab's stream of commands", reply: events,
			params: []parameter{
				text("clientId", "A stream that names no client gets no commands."), header("X-Client-Id", "In the place of clientId."),
				text("loadId", "Random for each load of a page that can resume."), text("poll", "1, after a ready event that said to poll."),
			},
		},
		"GET /ws/control": {
			id: "openSocket", summary: "Open a tab's WebSocket", replies: upgrade, failsAs: plainText,
			details: "Needs a runner. The scope client is checked after the upgrade, so that the tab can read why it was refused.",
		},
		"GET /peerjs": {
			id: "openSignalling", summary: "Open a PeerJS signalling socket", details: "Needs a runner that was started with --peerjs.", replies: upgrade, failsAs: plainText,
			params: []parameter{required(text("id", "The peer's id.")), required(text("token", "The peer's own secret.")), required(text("key", "PeerJS's API key."))},
		},
		"GET /peerjs/id": {id: "getPeerId", summary: "Make a random peer id", reply: plainText},
	},

	"push": {
		"GET /push/vapid-public-key": {id: "getPushKey", summary: "Fetch the key to subscribe with", reply: wire.PushKey{}},
		"POST /push/subscribe": {
			id: "subscribe", summary: "Store or renew a subscription", body: wire.Subscribe{}, replies: map[string]any{"201": plainText}, fails: conflict,
		},
		"DELETE /push/subscribe":         {id: "unsubscribe", summary: "Remove a subscription by its endpoint", body: wire.Unsubscribe{}, reply: plainText},
		"GET /push/subscriptions":        {id: "listSubscriptions", summary: "List the subscriptions", reply: []wire.Subscription{}},
		"GET /push/clients":              {id: "listPushClients", summary: "List the clients that can be notified", reply: wire.PushClientList{}},
		"DELETE /push/subscription/{id}": {id: "deleteSubscription", summary: "Remove a subscription by its id", reply: plainText},
		"POST /push/send":                {id: "sendPush", summary: "Push to one subscription", body: wire.RawPush{}, reply: plainText, fails: []int{410, 502}},
		"POST /push/broadcast":           {id: "notify", summary: "Show a notification", body: wire.Notification{}, reply: wire.PushReport{}},
		"POST /push/command":             {id: "announceCommand", summary: "Announce an action, without running it", body: wire.Announcement{}, reply: wire.PushReport{}},
	},

	"backups": {
		"POST /api/backup/upload":   {id: "uploadToBackup", summary: "Add a file, a part of one or a folder", body: wire.Upload{}, reply: wire.Uploaded{}, fails: conflict},
		"POST /api/backup/complete": {id: "completeBackup", summary: "Complete a backup", body: wire.Completion{}, reply: wire.Completed{}, fails: conflict},
		"GET /api/backup/list": {
			id: "listBackups", summary: "List the newest backups", params: []parameter{text("clientId", "Only this client's.")}, reply: wire.BackupList{},
		},
		"GET /api/backup/{id}": {
			id: "getBackup", summary: "List a backup's files", params: []parameter{backupOwner, text("after", "The previous page's next.")},
			reply: wire.BackupContents{}, fails: conflict,
		},
		"GET /api/backup/{id}/file": {
			id: "downloadFile", summary: "Download one of a backup's files",
			params: []parameter{backupOwner, required(text("path", "As the backup lists it.")), header("Range", "One range of bytes.")},
			reply:  file, replies: map[string]any{"206": file, "304": nil, "416": plainText}, fails: conflict,
		},
		"DELETE /api/backup/{id}": {id: "deleteBackup", summary: "Delete a backup", params: []parameter{backupOwner}, reply: wire.BackupDeleted{}, fails: conflict},
	},

	"catalog": {
		"GET /api/mcp/servers":          {id: "listServers", summary: "List the MCP servers", reply: wire.ServerList{}},
		"POST /api/mcp/local":           {id: "addServer", summary: "Add or replace a server", body: wire.ServerSpec{}, reply: wire.Server{}, fails: conflict},
		"DELETE /api/mcp/servers/{id}":  {id: "removeServer", summary: "Remove a server by its slug", reply: wire.Removal{}, fails: conflict},
		"POST /api/mcp/sync":            {id: "syncServers", summary: "Fetch the organisation's servers from the issuer", reply: wire.Sync{}, fails: []int{409, 502}},
		"GET /api/mcp/vault":            {id: "listSecrets", summary: "List the vault, without its values", reply: wire.VaultList{}},
		"PUT /api/mcp/vault/{id}":       {id: "setSecret", summary: "Store a secret under a name", body: wire.VaultValue{}, reply: wire.VaultEntry{}},
		"DELETE /api/mcp/vault/{id}":    {id: "removeSecret", summary: "Remove a secret by its name", reply: wire.Removal{}},
		"GET /api/mcp/personas":         {id: "listPersonas", summary: "List the personas", reply: wire.PersonaList{}},
		"GET /api/mcp/personas/{id}":    {id: "getPersona", summary: "Fetch a persona", reply: wire.Persona{}},
		"PUT /api/mcp/personas/{id}":    {id: "setPersona", summary: "Make or change a persona", body: wire.PersonaSpec{}, reply: wire.Persona{}},
		"DELETE /api/mcp/personas/{id}": {id: "removePersona", summary: "Remove a persona", reply: wire.Removal{}},
		"GET /api/mcp/bindings/{id}":    {id: "getBindings", summary: "Fetch a persona's bindings", reply: wire.BindingList{}},
		"PUT /api/mcp/bindings/{id}":    {id: "setBindings", summary: "Replace all of a persona's bindings", body: wire.BindingList{}, reply: wire.BindingList{}},
	},

	"sessions": {
		"POST /api/mcp/sessions/{id}/launch-config": {
			id: "launch", summary: "Start an agent's session, under an id of the caller's choice", body: wire.LaunchRequest{}, reply: wire.Launch{}, fails: []int{409, 502},
		},
		"POST /api/mcp/sessions/{id}/lease": {id: "renewLease", summary: "Keep a session running", reply: wire.Lease{}, fails: conflict},
		"POST /api/mcp/sessions/{id}/secret": {
			id: "getStdioSecret", summary: "Fetch a stdio server's secret with the session's ticket", body: wire.SecretRequest{}, reply: wire.StdioSecret{}, fails: []int{401, 409},
		},
		"GET /api/mcp/sessions": {
			id: "listSessions", summary: "List the running sessions", params: []parameter{flag("all", "Add those that have ended.")}, reply: wire.SessionList{},
		},
		"GET /api/mcp/sessions/{id}":    {id: "getSession", summary: "Fetch a session", reply: wire.Session{}},
		"DELETE /api/mcp/sessions/{id}": {id: "endSession", summary: "End a session, and revoke its tokens", reply: wire.Session{}},
	},

	"mcp": {
		"GET /api/mcp/hosts": {id: "listHosts", summary: "List what to paste into each MCP host", reply: wire.HostList{}},
		"POST /mcp": {
			id: "postMcp", summary: "Send a JSON-RPC message to the gateway", details: useMCP,
			params: []parameter{mcpVersion, mcpSession, idempotencyKey}, body: jsonRPC,
			reply: either{jsonRPC, events}, replies: map[string]any{"202": nil}, failsAs: jsonObject,
			headers: map[string]string{"Mcp-Session-Id": "In the reply to initialize."},
		},
		"DELETE /mcp": {id: "endMcpSession", summary: "End an MCP session", params: []parameter{required(mcpSession)}, replies: map[string]any{"204": nil}},
		"POST /relay/{slug}": {
			id: "postRelay", summary: "Send a JSON-RPC message to a server, as a launched agent", details: useMCP,
			params: []parameter{mcpVersion, mcpSession, text("endpoint", "As the stream of an sse server gave it.")}, body: jsonObject,
			reply: anything, replies: passedOn, failsAs: anything,
		},
		"GET /relay/{slug}": {
			id: "streamRelay", summary: "Open a server's stream, as a launched agent", params: []parameter{mcpVersion, mcpSession},
			reply: anything, replies: passedOn, failsAs: anything,
		},
		"DELETE /relay/{slug}": {
			id: "endRelaySession", summary: "End a server's MCP session, as a launched agent", params: []parameter{mcpVersion, mcpSession},
			reply: anything, replies: passedOn, failsAs: anything,
		},
	},

	"oauth": {
		"GET /.well-known/oauth-protected-resource":       {id: "getResourceMetadata", summary: "Find where to log in for /mcp", reply: oauth.ResourceMetadata{}},
		"GET /.well-known/oauth-protected-resource/mcp":   {id: "getMcpResourceMetadata", summary: "Find where to log in for /mcp", reply: oauth.ResourceMetadata{}},
		"GET /.well-known/oauth-protected-resource/api":   {id: "getApiResourceMetadata", summary: "Find where to log in for the REST routes", reply: oauth.ResourceMetadata{}},
		"GET /.well-known/oauth-authorization-server":     {id: "getServerMetadata", summary: "Find the OAuth endpoints", reply: oauth.ServerMetadata{}},
		"GET /.well-known/oauth-authorization-server/mcp": {id: "getMcpServerMetadata", summary: "Find the OAuth endpoints", reply: oauth.ServerMetadata{}},
		"GET /oauth/jwks.json":                            {id: "getSigningKeys", summary: "Fetch the keys that verify access tokens", reply: jwks.Set{}},
		"GET /oauth/authorize": {
			id: "showLogin", summary: "Show the login page", reply: page, replies: redirect, headers: location, fails: []int{401, 413}, failsAs: page,
			params: []parameter{
				required(text("response_type", "code")), required(text("client_id", "")), text("redirect_uri", ""), text("scope", ""), text("state", ""),
				text("resource", ""), required(text("code_challenge", "")), required(text("code_challenge_method", "S256")),
			},
		},
		"POST /oauth/authorize": {
			id: "submitLogin", summary: "Submit the login page", details: "Works only from that page, in the browser that was shown it.",
			body:    form{required(text("request", "")), required(text("seal", "")), text("password", ""), text("scope", "Once for each that is ticked."), text("decision", "")},
			replies: redirect, headers: location, fails: []int{401, 409}, failsAs: page,
		},
		"POST /oauth/register": {
			id: "registerOAuthClient", summary: "Register a client (RFC 7591)", body: oauth.Metadata{},
			replies: map[string]any{"201": oauth.Registration{}}, failsAs: wire.OAuthError{},
		},
		"POST /oauth/token": clientEndpoint("getTokens", "Exchange a grant for tokens (RFC 6749, 8693)", oauth.Tokens{},
			required(text("grant_type", "")), text("code", ""), text("code_verifier", ""), text("redirect_uri", ""), text("refresh_token", ""),
			text("scope", ""), text("resource", ""), text("audience", ""), text("subject_token", ""), text("subject_token_type", ""), text("requested_token_type", "")),
		"POST /oauth/revoke": clientEndpoint("revokeToken", "Revoke a token (RFC 7009)", struct{}{}, required(text("token", ""))),
		"POST /oauth/introspect": clientEndpoint("introspectToken", "Describe one of a client's tokens, or any for admin (RFC 7662)", oauth.Introspection{},
			required(text("token", ""))),
		"POST /oauth/console": {
			id: "logInToConsole", summary: "Log the console in", details: "No other page may call it.", body: wire.ConsoleLogin{}, reply: oauth.Tokens{}, fails: []int{401},
		},
		"POST /api/oauth/console-links": {id: "createConsoleLink", summary: "Make a one-time link to the console", reply: wire.ConsoleLink{}},
		"GET /api/oauth/grants":         {id: "listGrants", summary: "List the approved logins", reply: wire.GrantList{}},
		"DELETE /api/oauth/grants/{id}": {id: "revokeGrant", summary: "Revoke a login", reply: wire.Revocation{}},
		"PUT /api/oauth/password":       {id: "setPassword", summary: "Change the owner's password", body: wire.Password{}, reply: struct{}{}, fails: conflict},
		"POST /api/oauth/keys/rotate":   {id: "rotateSigningKey", summary: "Sign with a new key", reply: wire.SigningKey{}},
	},

	"server": {
		"POST /api/control/token/rotate": {id: "rotateControlToken", summary: "Replace the generated control token", reply: wire.Token{}, fails: conflict},
		"GET /api/audit":                 {id: "listAudit", summary: "List the audit's rows, newest first", params: auditFilters, reply: wire.AuditPage{}},
		"GET /api/settings":              {id: "listSettings", summary: "List the gateway's settings", reply: wire.SettingList{}},
		"PUT /api/settings/{key}":        {id: "setSetting", summary: "Store a setting, for the next start", body: wire.SettingValue{}, reply: wire.Setting{}},
		"DELETE /api/settings/{key}":     {id: "unsetSetting", summary: "Remove a stored setting", reply: wire.Setting{}},
		"GET /api/audit/figures": {
			id: "countAudit", summary: "Count calls, errors and latencies by period", reply: wire.AuditFigures{},
			params: slices.Concat(auditFilters, []parameter{number("periodMs", "The length of a period.")}),
		},
		"GET /api/diagnostics": {
			id: "diagnose", summary: "Run the server's own checks", params: []parameter{text("origin", "Also check whether a page there gets in.")}, reply: wire.Diagnostics{},
		},
		"GET /api/control/health": {id: "getHealth", summary: "See that the server is alive", reply: wire.Health{}},
		"GET /healthz":            {id: "getGatewayHealth", summary: "See that the gateway is alive", reply: wire.GatewayHealth{}},
		"GET /readyz":             {id: "getReadiness", summary: "See that the server can take requests", reply: wire.Readiness{}},
		"GET /metrics":            {id: "getMetrics", summary: "Fetch a runner's Prometheus metrics", reply: plainText},
		"GET /openapi.json":       {id: "getDescription", summary: "Fetch this description", reply: jsonObject},
	},

	"files": {
		"GET /tabwire.js":     asset("getLibrary", "Fetch the browser library", "text/javascript"),
		"GET /tabwire/{file}": asset("getLibraryFile", "Fetch one of the library's modules", "text/javascript"),
		"GET /demo":           asset("getDemo", "Show the demo page", page),
		"GET /demo/{file}":    asset("getDemoFile", "Fetch one of the demo's files", anything),
		"GET /console":        asset("getConsole", "Show the console", page),
		"GET /console/{file}": asset("getConsoleFile", "Fetch one of the console's files", anything),
	},
}

const useMCP = "The Model Context Protocol defines the messages and their headers. Use an MCP client."

var (
	conflict = []int{409}
	upgrade  = map[string]any{"101": nil}
	redirect = map[string]any{"303": nil}
	location = map[string]string{"Location": "In a 303, the client's redirect URI with the outcome."}
	passedOn = map[string]any{"default": anything}

	jsonObject = map[string]any{}
	jsonRPC    = either{jsonObject, []map[string]any{}}

	idempotencyKey = header("Idempotency-Key", "A repeat joins the first command. Up to 256 bytes.")
	mcpVersion     = header("MCP-Protocol-Version", "")
	mcpSession     = header("Mcp-Session-Id", "")
	backupOwner    = text("clientId", "Needed only if two clients chose the same backup id.")

	paging       = []parameter{text("before", "The previous page's next."), number("limit", "The most rows in a page.")}
	auditFilters = slices.Concat([]parameter{
		text("subject", ""), text("client", ""), text("tool", ""), text("outcome", ""), number("since", "In Unix milliseconds."),
	}, paging)
)

// clientEndpoint is one at which an OAuth client posts a form, and proves itself.
func clientEndpoint(id, summary string, reply any, fields ...parameter) operation {
	proof := form{text("client_id", ""), text("client_secret", ""), text("client_assertion", ""), text("client_assertion_type", "")}
	return operation{id: id, summary: summary, body: append(proof, fields...), reply: reply, fails: []int{401}, failsAs: wire.OAuthError{}, asOAuthClient: true}
}

func asset(id, summary string, kind media) operation {
	return operation{id: id, summary: summary, reply: kind, replies: map[string]any{"304": nil}}
}
