package mcp

import (
	"context"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
	"github.com/tabwire/tabwire/shared/tabs/target"
	"github.com/tabwire/tabwire/shared/tabs/toolschema"
)

func status(c *call) (server.ToolResult, error) {
	clients, err := c.Registry.Reachable()
	return jsonResult(struct {
		Server           string `json:"server"`
		Version          string `json:"version"`
		ConnectedClients int    `json:"connectedClients"`
		Status           string `json:"status"`
	}{"Tabwire", wire.Version, len(clients), "healthy"}), err
}

type clientsView struct {
	wire.ClientList
	ActiveClientID string `json:"activeClientId,omitempty"`
}

func (g *gateway) viewClients(ctx context.Context) (view clientsView, err error) {
	if view.Clients, err = g.Registry.Reachable(); err == nil {
		view.ActiveClientID, err = g.Registry.Active(ctx, g.who)
	}
	return view, err
}

func listConnected(c *call) (server.ToolResult, error) {
	view, err := c.viewClients(c.ctx)
	if err == nil && c.arguments["offline"] == true {
		view.Clients, err = c.Registry.Queueable(c.ctx)
	}
	return jsonResult(view), err
}

// clientNamed is the tab that the arguments name, or else the default one.
func (c *call) clientNamed() (string, error) {
	clients, err := c.Registry.Reachable()
	if err != nil {
		return "", err
	}
	ids := make([]string, len(clients))
	for i, client := range clients {
		ids[i] = client.ClientID
	}
	return c.chooseClient(clients, c.text(targetArgument), ids)
}

func setActiveClient(c *call) (none server.ToolResult, err error) {
	if c.text(targetArgument) == "" {
		return none, fault.BadRequest.New("clientId is empty")
	}
	if c.record.Target, err = c.clientNamed(); err != nil {
		return none, err
	}
	return server.Text("Active client set to " + c.record.Target), c.Registry.SetActive(c.ctx, c.who, c.record.Target)
}

func readState(c *call) (server.ToolResult, error) { return c.sendAction(wire.ActionReadState) }

func listTasks(c *call) (server.ToolResult, error) { return c.sendAction(wire.ActionListTasks) }

func sendMessage(c *call) (server.ToolResult, error) {
	if strings.TrimSpace(c.text("text")) == "" {
		return server.ToolResult{}, fault.BadRequest.New("text is blank")
	}
	return c.sendAction(wire.ActionSendMessage)
}

func (c *call) sendAction(action string) (server.ToolResult, error) {
	clientID, err := c.clientNamed()
	if err != nil {
		return server.ToolResult{}, err
	}
	return c.send(clientID, action, struct {
		Text    string `json:"text,omitempty"`
		GroupID string `json:"groupId,omitempty"`
	}{c.text("text"), c.text("groupId")})
}

type toolsView struct {
	ClientID string     `json:"clientId"`
	Label    string     `json:"deviceLabel"`
	Tools    []toolView `json:"tools"`
}

type toolView struct {
	wire.Tool
	// Unlisted is why it is not among the gateway's own tools.
	Unlisted string `json:"unlisted,omitempty"`
}

// viewTools shows the tools of the named tab, or of all.
func (g *gateway) viewTools(ctx context.Context, wanted string) ([]toolsView, error) {
	clients, err := g.Registry.Reachable()
	if err == nil && wanted != "" {
		var client wire.Client
		client, err = target.Resolve(clients, wanted, 0)
		clients = []wire.Client{client}
	}
	if err != nil {
		return nil, err
	}
	catalogs, err := g.Catalogs.List(ctx, clients)
	views := make([]toolsView, len(catalogs))
	for i, catalog := range catalogs {
		views[i] = toolsView{catalog.ClientID, clients[i].DeviceLabel, make([]toolView, len(catalog.Tools))}
		for j, tool := range catalog.Tools {
			views[i].Tools[j].Tool = tool
			if problem := toolschema.Parse(tool.InputSchema).Problem; problem != nil {
				views[i].Tools[j].Unlisted = problem.Error()
			}
		}
	}
	return views, err
}

func listTabTools(c *call) (server.ToolResult, error) {
	views, err := c.viewTools(c.ctx, c.text(targetArgument))
	return jsonResult(struct {
		Clients []toolsView `json:"clients"`
	}{views}), err
}

func fetchResult(c *call) (server.ToolResult, error) {
	command, err := c.Queue.Join(c.ctx, c.who.Key(), c.text("commandId"), true)
	if err != nil {
		return server.ToolResult{}, err
	}
	defer command.Close()
	return c.follow(command, false)
}

func cancelCommand(c *call) (server.ToolResult, error) {
	command, err := c.Queue.Join(c.ctx, c.who.Key(), c.text("commandId"), false)
	if err != nil {
		return server.ToolResult{}, err
	}
	defer command.Close()
	c.record.Target, c.record.CommandID = command.ClientID, command.CommandID
	err = command.Cancel(c.ctx)
	return jsonResult(command.Command.Command), err
}

func listAudit(c *call) (server.ToolResult, error) {
	var filter audit.Filter
	if err := c.bind(&filter); err != nil {
		return server.ToolResult{}, err
	}
	page, err := c.Audit.List(c.ctx, filter)
	return jsonResult(page), err
}
