// Package hosts describes how to configure each MCP host to reach Tabwire. The CLI, the console and the runner
// print these instructions, and a test checks that docs/connect.md agrees with them.
package hosts

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tabwire/tabwire/shared/base/origin"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Host is a program that can use the gateway.
type Host struct {
	Name string
	// File is where the entry for `tabwire mcp` goes. It is "" for a host that cannot start programs.
	File string

	title string
	// stdioFormat is the entry for File, with a %s for the program and one for its arguments.
	stdioFormat string
	// httpText returns what to paste into the host to reach a URL, and httpHow says where.
	httpText func(url string) string
	httpHow  string
	// hosted is set for a host that calls from its vendor's servers.
	hosted bool
}

const (
	jsonEntryEnd   = `"command":%s,"args":%s}}}`
	needsPublicURL = "Its connectors call from its maker's servers, " +
		"so Tabwire needs a public https address (--public-url)."
)

// All lists the hosts in the order in which they are shown. Their timeouts are longer than the 300 s of ask_user.
var All = []Host{
	{
		Name: "claude-code", title: "Claude Code", File: ".mcp.json in the project's folder",
		stdioFormat: `{"mcpServers":{"tabwire":{"type":"stdio",` + jsonEntryEnd,
		httpText:    ClaudeCodeLine,
		httpHow:     "Run this. Then enter /mcp in Claude Code, choose tabwire and authenticate.",
	},
	{
		Name: "claude-desktop", title: "Claude, on the web or desktop",
		File: `claude_desktop_config.json, in ~/Library/Application Support/Claude (macOS), ` +
			`%APPDATA%\Claude (Windows) or ~/.config/Claude`,
		stdioFormat: `{"mcpServers":{"tabwire":{` + jsonEntryEnd,
		httpText:    urlAlone,
		httpHow:     "Under Connectors, choose Add custom connector and enter this.",
		hosted:      true,
	},
	{
		Name: "chatgpt", title: "ChatGPT",
		httpText: urlAlone,
		httpHow:  "Turn on Developer mode, choose Create app, and enter this with OAuth.",
		hosted:   true,
	},
	{
		Name: "cursor", title: "Cursor", File: "~/.cursor/mcp.json, or .cursor/mcp.json in a project",
		stdioFormat: `{"mcpServers":{"tabwire":{"type":"stdio",` + jsonEntryEnd,
		httpText:    urlInJSON(`{"mcpServers": {"tabwire": {"url": %s}}}`),
		httpHow:     "Merge this into ~/.cursor/mcp.json, and restart Cursor.",
	},
	{
		Name: "vscode", title: "VS Code", File: ".vscode/mcp.json in the workspace",
		stdioFormat: `{"servers":{"tabwire":{"type":"stdio",` + jsonEntryEnd,
		httpText:    urlInJSON(`{"servers": {"tabwire": {"type": "http", "url": %s}}}`),
		httpHow:     "Merge this into .vscode/mcp.json, and start the server.",
	},
	{
		Name: "codex", title: "Codex", File: "~/.codex/config.toml",
		stdioFormat: `[mcp_servers.tabwire]
command = %s
args = %s
tool_timeout_sec = 330`,
	},
	{
		Name: "goose", title: "Goose",
		File: `~/.config/goose/config.yaml, or %APPDATA%\Block\goose\config\config.yaml on Windows`,
		stdioFormat: `extensions:
  tabwire:
    name: tabwire
    type: stdio
    enabled: true
    cmd: %s
    args: %s
    timeout: 330`,
	},
}

// ClaudeCodeLine is the command that adds the gateway at a URL.
func ClaudeCodeLine(url string) string {
	return "claude mcp add --transport http tabwire " + shellQuote(url)
}

func urlAlone(url string) string { return url }

func urlInJSON(format string) func(string) string {
	return func(url string) string { return fmt.Sprintf(format, wire.Encode(url)) }
}

var plainWord = regexp.MustCompile(`^[\w./:%-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// StdioEntry returns the configuration that makes the host start a program. It relies on JSON's strings and arrays
// being valid in YAML and TOML.
func (h Host) StdioEntry(path string, args []string) []byte {
	return fmt.Appendf(nil, h.stdioFormat, wire.Encode(path), wire.Encode(args))
}

// Guides says how to add the server at a public URL to each host.
func Guides(baseURL string) wire.HostList {
	list := wire.HostList{URL: baseURL + "/mcp"}
	server, _ := origin.Parse(baseURL)
	isLocal := origin.IsLoopback(server.WebHostname())
	urlFlag := " --url " + shellQuote(baseURL)
	var loginLine string
	if !isLocal { // The CLI finds a token by itself only for a local runner.
		loginLine = "tabwire login" + urlFlag + "\n"
	}
	for _, host := range All {
		guide := wire.HostGuide{Name: host.Name, Title: host.title}
		if host.hosted && (isLocal || !strings.HasPrefix(baseURL, "https:")) {
			guide.HTTP.How = needsPublicURL
		} else if host.httpText != nil {
			guide.HTTP = wire.Paste{Text: host.httpText(list.URL), How: host.httpHow}
		}
		if host.File != "" {
			guide.Stdio = wire.Paste{
				Text: loginLine + "tabwire mcp config " + host.Name + urlFlag,
				How:  "Run this, and merge what it prints into " + host.File + ".",
			}
		}
		list.Hosts = append(list.Hosts, guide)
	}
	return list
}
