package mcp

import (
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

type auditArguments struct {
	Subject string `json:"subject,omitempty" jsonschema_description:"Only this caller's."`
	Client  string `json:"client,omitempty" jsonschema_description:"Only this program's, or those to this tab."`
	Tool    string `json:"tool,omitempty" jsonschema_description:"Only calls of this tool or route."`
	Outcome string `json:"outcome,omitempty" jsonschema_description:"Such as ok, error, denied, running or abandoned."`
	Since   int64  `json:"since,omitempty" jsonschema_description:"Unix milliseconds."`
	Before  string `json:"before,omitempty" jsonschema_description:"The next of the previous page."`
	Limit   int64  `json:"limit,omitempty" jsonschema_description:"Rows in a page: 50 by default, 500 at most."`
}

func listAudit(c *call, in auditArguments) (server.ToolResult, error) {
	page, err := c.Audit.List(c.ctx, audit.Filter{
		Subject: in.Subject, Client: in.Client, Tool: in.Tool, Outcome: in.Outcome, Since: in.Since,
		Paging: wire.Paging{Before: in.Before, Limit: in.Limit},
	})
	return jsonResult(page), err
}
