// Package present owns how a tab's tools and results are shown to an MCP host.
// A page wrote them, so they are bounded and cleared of secrets.
package present

import (
	"cmp"
	"encoding/json"

	"github.com/tabwire/tabwire/shared/base/redact"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// Describe makes the entry of tools/list for a tool, given its public name and its published schema.
func Describe(tool wire.Tool, name string, schema json.RawMessage, secrets []string) server.Tool {
	var annotations server.Annotations
	if json.Unmarshal(tool.Annotations, &annotations) != nil {
		annotations = server.Annotations{}
	}
	return server.Tool{
		Name: name, Title: redact.Text(tool.Title, secrets), Annotations: annotations,
		Description: redact.Text(cmp.Or(tool.Description, tool.Name), secrets),
		InputSchema: redact.JSON(schema, secrets),
	}
}
