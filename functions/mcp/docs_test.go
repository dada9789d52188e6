package mcp

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tabwire/tabwire/shared/auth/access"
)

func TestDocsListEveryOperation(t *testing.T) {
	var want strings.Builder
	row := func(name, arguments string, op operation) {
		scope := "`" + string(op.scope) + "`"
		if op.scope == access.ScopeGateway {
			scope = "any"
		}
		fmt.Fprintf(&want, "| `%s` | %s | %s | `%s` |\n", name, arguments, scope, op.phase)
	}
	for _, op := range operations() {
		var arguments []string
		for _, name := range op.parameters() {
			// The schema leaves confirm optional, so that a model first reads why it is needed.
			arguments = append(arguments, "`"+strings.Replace(name, "confirm?", "confirm", 1)+"`")
		}
		row(op.name(), strings.Join(arguments, ", "), op)
	}
	row("shadowclaw_client_<name>", "the tab's own, and `clientId?`", tabTool())

	docs, err := os.ReadFile("../../docs/mcp.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(docs), "| Tool | Arguments | Scope | Phase |\n|---|---|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	if diff := cmp.Diff(strings.Split(table, "\n"), strings.Split(strings.TrimSpace(want.String()), "\n")); diff != "" {
		t.Errorf("docs/mcp.md (-) differs from the operations (+):\n%s", diff)
	}
}
