package mcp

import (
	"context"
	"net/url"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

const jsonType = "application/json"

// resource is a read-only view, gated as the tools that show the same things are.
type resource struct {
	// uri may have one {parameter}.
	uri, name, description string
	scope                  access.Scope
	view                   func(g *gateway, ctx context.Context, parameter string) (any, error)
}

var resources = []resource{
	{"tabwire://clients", "clients", "The connected browser tabs.", access.ScopeTabsRead,
		func(g *gateway, ctx context.Context, _ string) (any, error) { return g.viewClients(ctx) }},
	{"tabwire://clients/{clientId}/tools", "client tools", "The tools of one tab.", access.ScopeTabsRead,
		func(g *gateway, ctx context.Context, id string) (any, error) {
			views, err := g.viewTools(ctx, id)
			if err != nil {
				return nil, err
			}
			return views[0], nil
		}},
	{"tabwire://sessions", "sessions", "The launched agents that are running.", access.ScopeBrokerRead,
		func(g *gateway, ctx context.Context, _ string) (any, error) { return g.viewSessions(ctx, false) }},
	{"tabwire://sessions/{sessionId}/brief", "session brief", "One agent's persona, state and tools.", access.ScopeBrokerRead,
		func(g *gateway, ctx context.Context, id string) (any, error) { return g.Broker.Session(ctx, id) }},
}

func (g *gateway) mayView(scope access.Scope) bool {
	return g.gate(operation{scope: scope, phase: config.PhaseObserve}) == nil
}

func (g *gateway) Resources(context.Context) (list []server.Resource, _ error) {
	for _, r := range resources {
		if g.mayView(r.scope) && !strings.Contains(r.uri, "{") {
			list = append(list, server.Resource{URI: r.uri, Name: r.name, Description: r.description, MIMEType: jsonType})
		}
	}
	return list, nil
}

func (g *gateway) ResourceTemplates(context.Context) (list []server.Resource, _ error) {
	for _, r := range resources {
		if g.mayView(r.scope) && strings.Contains(r.uri, "{") {
			list = append(list, server.Resource{URITemplate: r.uri, Name: r.name, Description: r.description, MIMEType: jsonType})
		}
	}
	return list, nil
}

func (g *gateway) ReadResource(ctx context.Context, read *server.Request) ([]server.Contents, error) {
	view, err := g.view(ctx, read.URI)
	if fault.ClientOffline.Is(err) || fault.NotFound.Is(err) {
		return nil, read.NoSuchResource()
	}
	if fault.BadRequest.Is(err) {
		return nil, server.InvalidParams("%v", err)
	}
	if err != nil {
		return nil, err
	}
	text := g.newCleaner(ctx).Text(new(wire.Indent(wire.Encode(view))))
	return []server.Contents{{URI: read.URI, MIMEType: jsonType, Text: text}}, nil
}

func (g *gateway) view(ctx context.Context, uri string) (any, error) {
	for _, r := range resources {
		if parameter, matches := r.match(uri); matches && g.mayView(r.scope) {
			return r.view(g, ctx, parameter)
		}
	}
	return nil, fault.NotFound.New("No such resource")
}

func (r resource) match(uri string) (parameter string, matches bool) {
	prefix, rest, isTemplate := strings.Cut(r.uri, "{")
	if !isTemplate {
		return "", uri == r.uri
	}
	_, suffix, _ := strings.Cut(rest, "}")
	rest, hasPrefix := strings.CutPrefix(uri, prefix)
	escaped, hasSuffix := strings.CutSuffix(rest, suffix)
	parameter, _ = url.PathUnescape(escaped)
	return parameter, hasPrefix && hasSuffix && parameter != ""
}
