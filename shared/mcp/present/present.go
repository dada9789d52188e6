// Package present converts a tab's tools and results to what an MCP host sees. A web page wrote them, so their
// size is limited and secrets are removed.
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
		Name:        name,
		Title:       redact.Text(tool.Title, secrets),
		Annotations: annotations,
		Description: redact.Text(cmp.Or(tool.Description, tool.Name), secrets),
		InputSchema: redact.JSON(schema, secrets),
	}
}
