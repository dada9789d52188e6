package launch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/base/wire"
)

const claudePackage = "@anthropic-ai/claude-code"

// claudeIndex returns the index of the word that names Claude Code, which its own arguments follow. It returns -1
// if the command runs another program.
func claudeIndex(command []string) int {
	name := strings.ToLower(filepath.Base(command[0]))
	switch strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd") {
	case "claude":
		return 0
	case "npx", "bunx", "pnpx":
		for i := 1; i < len(command); i++ {
			switch word := command[i]; {
			case word == "-p" || word == "--package":
				i++
			case word == "claude" || word == claudePackage || strings.HasPrefix(word, claudePackage+"@"):
				return i
			case !strings.HasPrefix(word, "-"):
				return -1
			}
		}
	}
	return -1
}

// withClaudeFlags adds the launch's flags to a command that runs Claude Code, and returns any other command
// unchanged. program is the file that the command starts.
func withClaudeFlags(command []string, program string, launch *wire.Launch, folder folder) ([]string, error) {
	at := claudeIndex(command)
	if at < 0 {
		return command, nil
	}
	rules := rulesOf(launch)
	if err := checkClaudeArgs(command[at+1:], launch, rules != nil); err != nil {
		return nil, err
	}
	flags := []string{"--mcp-config", *launch.MCPConfigPath}
	if len(launch.PreapprovedTools) > 0 {
		flags = append(flags, "--allowedTools", strings.Join(launch.PreapprovedTools, ","))
	}
	if rules != nil {
		path, err := folder.add("claude-settings.json", wire.Encode(claudeSettings{*rules}))
		if err != nil {
			return nil, err
		}
		flags = append(flags, "--settings", path)
	}
	promptFlags, err := bootPromptFlags(launch.BootPrompt, program, folder)
	if err != nil {
		return nil, err
	}
	// The last flag takes no value, so that the user's prompt is not read as one more value of a list.
	return slices.Concat(command[:at+1], flags, promptFlags, []string{"--strict-mcp-config"}, command[at+1:]), nil
}

func bootPromptFlags(prompt, program string, folder folder) ([]string, error) {
	if prompt == "" {
		return nil, nil
	}
	if !strings.EqualFold(filepath.Ext(program), ".cmd") {
		return []string{"--append-system-prompt", prompt}, nil
	}
	// cmd.exe would run a prompt in its arguments as commands.
	path, err := folder.add("boot-prompt.txt", []byte(prompt))
	if err != nil {
		return nil, err
	}
	return []string{"--append-system-prompt-file", path}, nil
}

type claudeSettings struct {
	Permissions claudeRules `json:"permissions"`
}

// claudeRules enforces the approval policy even against the user's own settings files and --allowedTools, because
// in Claude Code a rule to ask beats any rule that allows.
type claudeRules struct {
	Ask           []string `json:"ask,omitempty"`
	Deny          []string `json:"deny,omitempty"`
	DisableBypass string   `json:"disableBypassPermissionsMode,omitempty"`
}

// rulesOf returns nil if the policy restricts nothing.
func rulesOf(launch *wire.Launch) *claudeRules {
	rules := &claudeRules{Ask: launch.AskTools, Deny: launch.DeniedTools}
	if launch.BlocksDangerousSkip {
		rules.DisableBypass = "disable"
	} else if len(rules.Ask)+len(rules.Deny) == 0 {
		return nil
	}
	return rules
}

// checkClaudeArgs refuses the user's flags that would override the launch's.
func checkClaudeArgs(args []string, launch *wire.Launch, hasRules bool) error {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		skips := flag == "--dangerously-skip-permissions" || flag == "--allow-dangerously-skip-permissions"
		if flag == "--permission-mode" && strings.EqualFold(strings.TrimSpace(value), "bypassPermissions") {
			skips = true
			flag += " " + value
		}
		var why string
		switch {
		case skips && launch.BlocksDangerousSkip:
			why = "the persona has tools that need approval. " +
				"Leave it out, or waive approval with `tabwire bindings add PERSONA SLUG --approval never`"
		case flag == "--mcp-config":
			why = "the agent gets only its persona's servers. Use `tabwire servers add` and `tabwire bindings add`"
		case flag == "--settings" && hasRules:
			why = "it would replace the persona's permission rules. Put yours in .claude/settings.local.json"
		case (flag == "--append-system-prompt" || flag == "--append-system-prompt-file") && launch.BootPrompt != "":
			why = "it would replace the boot prompt. Change that with `tabwire personas set`"
		default:
			continue
		}
		return fmt.Errorf("%s is refused: %s", flag, why)
	}
	return nil
}
