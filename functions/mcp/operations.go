package mcp

import (
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// operation is one thing that the gateway can do. Listings, descriptions,
// annotations, _hello, the checks and the audit all follow from these fields.
type operation struct {
	tool string
	// alias is another name that calls it, and is not listed.
	alias string
	// command is set if the tool is an umbrella for several operations.
	command string
	summary string
	scope   access.Scope
	phase   string

	readOnly       bool
	destructive    bool // needs confirm: true
	sessionControl bool // refused on an instance labelled prod
	viaTab         bool // sends a command, so what it does is up to a page
	forLaunches    bool // also open to a launched agent, for the tabs' tools that it was given

	params []param
	// after is the operation that usually comes first, for _hello to suggest.
	after string
	run   func(*call) (server.ToolResult, error)
}

type param struct {
	name, kind, help string
	required         bool
}

func (p param) must() param {
	p.required = true
	return p
}

func (op operation) name() string {
	if op.command == "" {
		return op.tool
	}
	return op.tool + " " + op.command
}

// answersTo also takes ShadowClaw's older names, which lack "server_".
func (op operation) answersTo(name string) bool {
	return name == op.tool || name == strings.Replace(op.tool, serverPrefix, "shadowclaw_", 1) || (op.alias != "" && name == op.alias)
}

// allParams adds the one that a destructive operation needs.
func (op operation) allParams() []param {
	if !op.destructive {
		return op.params
	}
	return append(slices.Clip(op.params), param{name: "confirm", kind: "boolean", help: "Must be true, and only once the user has agreed."})
}

// serverPrefix starts the names that ShadowClaw gives its own tools.
const serverPrefix = "shadowclaw_server_"

const manageBackup = serverPrefix + "manage_backup"

// selectorOf is the argument that picks one of a tool's commands, and the command that is meant without it.
func selectorOf(tool string) (argument, fallback string) {
	if tool == manageBackup { // As in ShadowClaw.
		return "action", "trigger"
	}
	return "command", ""
}

// umbrellas says what each tool with commands is about.
var umbrellas = map[string]string{
	"tabs":  "List and call the tools of the connected browser tabs, also those that came after this list was made.",
	"audit": "Read the record of calls.",

	manageBackup: "Make, list and delete backups of a tab's files.",

	"servers":  "The catalog of MCP servers that launched agents can be given.",
	"personas": "The roles that agents are launched in, and the tools bound to each.",
	"sessions": "The launched agents.",
}

func operations() []operation {
	const observe, operate, manage = config.PhaseObserve, config.PhaseOperate, config.PhaseManage
	const anyone, read, act = access.ScopeGateway, access.ScopeTabsRead, access.ScopeTabsCall
	const see, change = access.ScopeBrokerRead, access.ScopeBrokerWrite
	const listClients = serverPrefix + "list_clients"
	var (
		clientID  = param{name: targetArgument, kind: "string", help: "A tab: its id, index from 0, id prefix or label."}
		groupID   = param{name: "groupId", kind: "string", help: "A conversation in the tab."}
		commandID = param{name: "commandId", kind: "string", help: "The handle of a call that outlasted its wait.", required: true}
		waitMs    = param{name: "waitMs", kind: "integer", help: "How long to wait before returning a handle."}
		slug      = param{name: "slug", kind: "string", help: "A server's slug.", required: true}
		personaID = param{name: "personaId", kind: "string", help: "A persona's id.", required: true}
		sessionID = param{name: "sessionId", kind: "string", help: "A session's id.", required: true}
	)
	return []operation{{
		tool: "_hello", scope: anyone, phase: observe, readOnly: true, run: hello,
		summary: "Identify this gateway, list the commands that you may use and those that are gated, and suggest tools for an intent.",
		params:  []param{{name: "intent", kind: "string", help: "What you want to do, in a few words."}},
	}, {
		tool: serverPrefix + "status", scope: anyone, phase: observe, readOnly: true, run: status,
		summary: "Report the server's health and version, and count the connected clients.",
	}, {
		tool: listClients, scope: read, phase: observe, readOnly: true, run: listConnected,
		summary: "List the connected browser tabs.",
		params:  []param{{name: "offline", kind: "boolean", help: "Also the closed ones, for which a call can be queued."}},
	}, {
		tool: serverPrefix + "read_state", scope: read, phase: observe, readOnly: true, viaTab: true, run: readState,
		summary: "Read a tab's state and its active conversation.",
		params:  []param{clientID}, after: listClients,
	}, {
		tool: serverPrefix + "list_tasks", scope: read, phase: observe, readOnly: true, viaTab: true, run: listTasks,
		summary: "List a tab's scheduled tasks.",
		params:  []param{clientID, groupID}, after: listClients,
	}, {
		tool: serverPrefix + "set_active_client", scope: act, phase: operate, run: setActiveClient,
		summary: "Choose the tab that your later calls go to by default.",
		params:  []param{clientID.must()}, after: listClients,
	}, {
		tool: serverPrefix + "send_message", scope: act, phase: operate, viaTab: true, run: sendMessage,
		summary: "Send a message or prompt to a tab's conversation.",
		params:  []param{{name: "text", kind: "string", help: "The message.", required: true}, clientID, groupID}, after: listClients,
	}, {
		tool: manageBackup, command: "trigger", scope: access.ScopeBackupsWrite, phase: operate, viaTab: true, run: triggerBackup,
		summary: "Have a tab upload a backup of its files.",
		params:  []param{clientID, groupID}, after: listClients,
	}, {
		tool: manageBackup, command: "list", scope: read, phase: observe, readOnly: true, run: listBackups,
		summary: "List the complete backups, newest first.",
		params:  []param{clientID},
	}, {
		tool: manageBackup, command: "delete", scope: access.ScopeBackupsWrite, phase: operate, destructive: true, run: deleteBackup,
		summary: "Delete a backup.",
		params:  []param{{name: "backupId", kind: "string", help: "A backup's id.", required: true}, clientID}, after: manageBackup + " list",
	}, {
		tool: serverPrefix + "send_notification", alias: "send_notification", scope: act, phase: operate, run: sendNotification,
		summary: "Show a notification in the browsers that have subscribed, even if the page is closed.",
		params: []param{
			{name: "body", kind: "string", help: "The notification's text.", required: true},
			{name: "title", kind: "string", help: "Its title."},
			{name: targetArgument, kind: "string", help: "Only this tab's browser: its id, id prefix or label."},
		},
	}, {
		tool: "tabs", command: "list_tools", scope: read, phase: observe, readOnly: true, run: listTabTools,
		summary: "List the tools that each tab offers, with their schemas.",
		params:  []param{clientID},
	}, {
		tool: "tabs", command: "call", scope: act, phase: operate, forLaunches: true, viaTab: true, run: callNamedTool,
		summary: "Run a tool in a tab.", after: "tabs list_tools",
		params: []param{
			{name: "tool", kind: "string", help: "The tool's name.", required: true},
			{name: "input", kind: "object", help: "The tool's arguments."}, clientID, groupID, waitMs,
			{name: "queue", kind: "boolean", help: "If the tab that clientId names is closed, keep the call and ask its user to open it."},
		},
	}, {
		tool: "tabs", command: "result", scope: act, phase: operate, forLaunches: true, readOnly: true, run: fetchResult,
		summary: "Fetch the result of a call that returned a handle.",
		params:  []param{commandID, waitMs},
	}, {
		tool: "tabs", command: "cancel", scope: act, phase: operate, forLaunches: true, run: cancelCommand,
		summary: "Ask a tab to stop a call that returned a handle.",
		params:  []param{commandID},
	}, {
		tool: "audit", command: "list", scope: access.ScopeAuditRead, phase: observe, readOnly: true, run: listAudit,
		summary: "List the history of calls, newest first.",
		params: []param{
			{name: "subject", kind: "string", help: "Only this caller's."},
			{name: "client", kind: "string", help: "Only this program's, or those to this tab."},
			{name: "tool", kind: "string", help: "Only calls of this tool or route."},
			{name: "outcome", kind: "string", help: "started, ok, error, denied, input_required, running or abandoned."},
			{name: "since", kind: "integer", help: "Unix milliseconds."},
			{name: "before", kind: "string", help: "The next of the previous page."},
			{name: "limit", kind: "integer", help: "Rows in a page: 50 by default, 500 at most."},
		},
	}, {
		tool: "servers", command: "list", scope: see, phase: observe, readOnly: true, run: listServers,
		summary: "List the servers, with their freshness and how many tools each has.",
	}, {
		tool: "servers", command: "get", scope: see, phase: observe, readOnly: true, run: getServer,
		summary: "Show one server and its tools.",
		params:  []param{slug}, after: "servers list",
	}, {
		tool: "servers", command: "sync", scope: change, phase: manage, run: syncServers,
		summary: "Fetch the organisation's entitlements again.",
	}, {
		tool: "personas", command: "list", scope: see, phase: observe, readOnly: true, run: listPersonas,
		summary: "List the personas and their bindings.",
	}, {
		tool: "personas", command: "get", scope: see, phase: observe, readOnly: true, run: getPersona,
		summary: "Show one persona, with its boot prompt.",
		params:  []param{personaID}, after: "personas list",
	}, {
		tool: "personas", command: "unbind", scope: change, phase: manage, destructive: true, run: unbindPersona,
		summary: "Take a server away from a persona's later launches.",
		params:  []param{personaID, slug}, after: "personas list",
	}, {
		tool: "personas", command: "delete", scope: change, phase: manage, destructive: true, run: deletePersona,
		summary: "Delete a persona and its bindings.",
		params:  []param{personaID}, after: "personas list",
	}, {
		tool: "sessions", command: "list", scope: see, phase: observe, readOnly: true, run: listSessions,
		summary: "List the running agents.",
		params:  []param{{name: "all", kind: "boolean", help: "Also those that have ended."}},
	}, {
		tool: "sessions", command: "get", scope: see, phase: observe, readOnly: true, run: getSession,
		summary: "Show one agent's session and what it may use.",
		params:  []param{sessionID}, after: "sessions list",
	}, {
		tool: "sessions", command: "end", scope: change, phase: manage, destructive: true, sessionControl: true, run: endSession,
		summary: "End an agent's session, and revoke its tokens.",
		params:  []param{sessionID}, after: "sessions list",
	}}
}

// relayed stands in the table's place for each tool of a tab, whose parameters are its own.
var relayed = operation{scope: access.ScopeTabsCall, phase: config.PhaseOperate, viaTab: true, forLaunches: true}
