// Package hosts owns what each MCP host must be given to reach Tabwire. The
// CLI, the console and the runner print it, and a test holds docs/connect.md to it.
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
	Name, title string
	// File is where an entry for the CLI's relay goes. It is "" for a host that starts no programs.
	File string

	stdio  string // a layout for the program and its arguments
	http   func(url string) string
	how    string
	hosted bool // it calls from its maker's servers
}

const (
	program    = `"command":%s,"args":%s}}}`
	outOfReach = "Its connectors call from its maker's servers, so Tabwire needs a public https address (--public-url)."
)

// All is in the order in which they are offered. The timeouts outlast the 300 s of ask_user.
var All = []Host{
	{
		Name: "claude-code", title: "Claude Code", File: ".mcp.json in the project's folder",
		stdio: `{"mcpServers":{"tabwire":{"type":"stdio",` + program,
		http:  ClaudeCodeLine, how: "Run this. Then enter /mcp in Claude Code, choose tabwire and authenticate.",
	},
	{
		Name: "claude-desktop", title: "Claude, on the web or desktop",
		File:  `claude_desktop_config.json, in ~/Library/Application Support/Claude (macOS), %APPDATA%\Claude (Windows) or ~/.config/Claude`,
		stdio: `{"mcpServers":{"tabwire":{` + program,
		http:  bare, how: "Under Connectors, choose Add custom connector and enter this.", hosted: true,
	},
	{
		Name: "chatgpt", title: "ChatGPT",
		http: bare, how: "Turn on Developer mode, choose Create app, and enter this with OAuth.", hosted: true,
	},
	{
		Name: "cursor", title: "Cursor", File: "~/.cursor/mcp.json, or .cursor/mcp.json in a project",
		stdio: `{"mcpServers":{"tabwire":{"type":"stdio",` + program,
		http:  inJSON(`{"mcpServers": {"tabwire": {"url": %s}}}`), how: "Merge this into ~/.cursor/mcp.json, and restart Cursor.",
	},
	{
		Name: "vscode", title: "VS Code", File: ".vscode/mcp.json in the workspace",
		stdio: `{"servers":{"tabwire":{"type":"stdio",` + program,
		http:  inJSON(`{"servers": {"tabwire": {"type": "http", "url": %s}}}`), how: "Merge this into .vscode/mcp.json, and start the server.",
	},
	{
		Name: "codex", title: "Codex", File: "~/.codex/config.toml",
		stdio: `[mcp_servers.tabwire]
command = %s
args = %s
tool_timeout_sec = 330`,
	},
	{
		Name: "goose", title: "Goose", File: `~/.config/goose/config.yaml, or %APPDATA%\Block\goose\config\config.yaml on Windows`,
		stdio: `extensions:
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
	return "claude mcp add --transport http tabwire " + shellWord(url)
}

func bare(url string) string { return url }

func inJSON(layout string) func(string) string {
	return func(url string) string { return fmt.Sprintf(layout, wire.Encode(url)) }
}

var plainWord = regexp.MustCompile(`^[\w./:%-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// StdioEntry has the host start a program. It relies on JSON's strings and arrays being valid in YAML and TOML.
func (h Host) StdioEntry(path string, args []string) []byte {
	return fmt.Appendf(nil, h.stdio, wire.Encode(path), wire.Encode(args))
}

// Guides says how to add the server at a public URL to each host.
func Guides(baseURL string) wire.HostList {
	list := wire.HostList{URL: baseURL + "/mcp"}
	server, _ := origin.Parse(baseURL)
	isLocal := origin.IsLoopback(server.WebHostname())
	flag, login := " --url "+shellWord(baseURL), ""
	if !isLocal { // The CLI finds only a local runner's token.
		login = "tabwire login" + flag + "\n"
	}
	for _, host := range All {
		guide := wire.HostGuide{Name: host.Name, Title: host.title}
		if host.hosted && (isLocal || !strings.HasPrefix(baseURL, "https:")) {
			guide.HTTP.How = outOfReach
		} else if host.http != nil {
			guide.HTTP = wire.Paste{Text: host.http(list.URL), How: host.how}
		}
		if host.File != "" {
			guide.Stdio = wire.Paste{Text: login + "tabwire mcp config " + host.Name + flag, How: "Run this, and merge what it prints into " + host.File + "."}
		}
		list.Hosts = append(list.Hosts, guide)
	}
	return list
}
