package mcp

import (
	"fmt"
	"strings"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// sendNotification takes having no recipient as a warning, as ShadowClaw does.
func sendNotification(c *call) (server.ToolResult, error) {
	c.record.Target = c.text(targetArgument)
	report, err := c.Push.Notify(c.ctx, c.who, wire.Notification{Title: c.text("title"), Body: c.text("body"), ClientID: c.record.Target})
	switch {
	case err != nil:
		return server.ToolResult{}, err
	case report.NoSubscribers:
		return server.Text("Warning: nothing was sent, since no browser has subscribed to notifications"), nil
	case report.NotFound:
		return server.Text(fmt.Sprintf("Warning: nothing was sent, since no subscribed client matches %q", c.record.Target)), nil
	}
	counts := fmt.Sprintf("Notification: %d sent, %d failed", report.Sent, report.Failed)
	result := server.Text(strings.Join(append([]string{counts}, report.Errors...), "\n"))
	result.IsError = report.Sent == 0
	return result, nil
}
