package mcp

import (
	"context"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

func listServers(c *call) (server.ToolResult, error) {
	servers, err := c.Broker.Servers(c.ctx)
	for i := range servers {
		servers[i].Tools = nil // They would crowd out the rest. "get" has them.
	}
	return jsonResult(wire.ServerList{Servers: servers}), err
}

func getServer(c *call) (server.ToolResult, error) {
	server, err := c.Broker.Server(c.ctx, c.target("slug"))
	return jsonResult(server), err
}

func syncServers(c *call) (server.ToolResult, error) {
	result, err := c.Broker.Sync(c.ctx)
	return jsonResult(result), err
}

func listPersonas(c *call) (server.ToolResult, error) {
	personas, err := c.Broker.Personas(c.ctx)
	return jsonResult(wire.PersonaList{Personas: personas}), err
}

func getPersona(c *call) (server.ToolResult, error) {
	persona, err := c.Broker.Persona(c.ctx, c.target("personaId"))
	return jsonResult(persona), err
}

func unbindPersona(c *call) (server.ToolResult, error) {
	if err := c.Broker.Unbind(c.ctx, c.target("personaId"), c.text("slug")); err != nil {
		return server.ToolResult{}, err
	}
	return getPersona(c)
}

func deletePersona(c *call) (server.ToolResult, error) {
	id := c.target("personaId")
	return jsonResult(wire.Removal{Removed: id}), c.Broker.RemovePersona(c.ctx, id)
}

func (g *gateway) viewSessions(ctx context.Context, withEnded bool) (list wire.SessionList, err error) {
	list.Sessions, err = g.Broker.Sessions(ctx, withEnded)
	return list, err
}

func listSessions(c *call) (server.ToolResult, error) {
	list, err := c.viewSessions(c.ctx, c.arguments["all"] == true)
	return jsonResult(list), err
}

func getSession(c *call) (server.ToolResult, error) {
	session, err := c.Broker.Session(c.ctx, c.target("sessionId"))
	return jsonResult(session), err
}

// endSession, unlike the route, refuses an id that is unknown: a model's slip must not read as done.
func endSession(c *call) (server.ToolResult, error) {
	session, err := c.Broker.Session(c.ctx, c.target("sessionId"))
	if err == nil {
		session, err = c.Broker.End(c.ctx, session.ID)
	}
	return jsonResult(session), err
}

// target is the argument that names what a call is about, which the audit also records.
func (c *call) target(name string) string {
	c.record.Target = c.text(name)
	return c.record.Target
}

// Prompts is the personas' boot prompts.
func (g *gateway) Prompts(ctx context.Context) (prompts []server.Prompt, _ error) {
	if !g.mayView(access.ScopeBrokerRead) {
		return nil, nil
	}
	personas, err := g.Broker.Personas(ctx)
	for _, persona := range personas {
		if persona.BootPrompt != "" {
			prompts = append(prompts, server.Prompt{Name: persona.ID, Description: *g.newCleaner(ctx).Text(new("The boot prompt of " + persona.Name))})
		}
	}
	return prompts, err
}

func (g *gateway) GetPrompt(ctx context.Context, get *server.Request) ([]server.PromptMessage, error) {
	unknown := server.InvalidParams("Unknown prompt: %.300s", get.Name)
	if !g.mayView(access.ScopeBrokerRead) {
		return nil, unknown
	}
	persona, err := g.Broker.Persona(ctx, get.Name)
	if err != nil && !fault.NotFound.Is(err) && !fault.BadRequest.Is(err) {
		return nil, err
	}
	if persona.BootPrompt == "" {
		return nil, unknown
	}
	return []server.PromptMessage{{Role: "user", Content: server.TextBlock(*g.newCleaner(ctx).Text(&persona.BootPrompt))}}, nil
}
