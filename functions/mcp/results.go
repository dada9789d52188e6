package mcp

import (
	"context"

	"github.com/tabwire/tabwire/shared/base/redact"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/present"
	"github.com/tabwire/tabwire/shared/mcp/server"
	"github.com/tabwire/tabwire/shared/tabs/queue"
)

// resultOf shows a command that has ended.
func resultOf(command queue.Command) (server.ToolResult, error) {
	answer, err := command.Answer()
	if err != nil {
		return server.ToolResult{}, err
	}
	return present.ResultOf(command.Action, answer), nil
}

func jsonResult(value any) server.ToolResult {
	return server.Text(wire.Indent(wire.Encode(value)))
}

func (g *gateway) newCleaner(ctx context.Context) *present.Cleaner {
	return present.NewCleaner(g.Config.Gateway, g.Guard.Secrets(ctx))
}

// clean returns the result as it may be shown, and its size.
func (c *call) clean(result server.ToolResult) (server.ToolResult, int) {
	result, size := c.newCleaner(c.ctx).Result(result)
	if c.note != "" {
		result.Content = append(result.Content, server.TextBlock(redact.Text(c.note, nil)))
	}
	if c.record.CommandID != "" {
		result.Meta = map[string]any{"tabwire/clientId": c.record.Target, "tabwire/commandId": c.record.CommandID}
	}
	return result, size
}
