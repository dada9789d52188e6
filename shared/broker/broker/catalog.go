package broker

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/broker/internal/store"
	"github.com/tabwire/tabwire/shared/broker/upstream"
)

// Servers is the catalog: the tabs, and then the rest by slug.
func (b *Broker) Servers(ctx context.Context) ([]wire.Server, error) {
	tabs, err := b.tabs(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := storedServers(ctx, b.store, "")
	return append([]wire.Server{tabs}, stored...), err
}

// Server is one entry of the catalog.
func (b *Broker) Server(ctx context.Context, slug string) (wire.Server, error) {
	if slug == wire.TabsSlug {
		return b.tabs(ctx)
	}
	if err := wire.CheckSlug("slug", slug); err != nil {
		return wire.Server{}, err
	}
	found, err := storedServers(ctx, b.store, slug)
	if err != nil {
		return wire.Server{}, err
	}
	if len(found) == 0 {
		return wire.Server{}, noSuchServer(slug)
	}
	return found[0], nil
}

func noSuchServer(slug string) error {
	return fault.NotFound.New("The catalog has no server %s: `tabwire servers` lists them", slug)
}

func storedServers(ctx context.Context, q *store.Queries, slug string) ([]wire.Server, error) {
	rows, err := q.ListServers(ctx, slug)
	if err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	servers := make([]wire.Server, len(rows))
	for i, row := range rows {
		server := wire.Server{Source: row.Source, Freshness: wire.FreshLocal, UpdatedAt: row.UpdatedAt, ExpiresAt: row.ExpiresAt}
		if err := json.Unmarshal(row.Spec, &server.ServerSpec); err != nil {
			return nil, fmt.Errorf("read the catalog: %w", err)
		}
		if row.Expired {
			server.Freshness = wire.FreshExpired
		} else if row.Source == wire.SourceOrg {
			server.Freshness = wire.FreshSynced
		}
		server.ToolCount = len(server.Tools)
		servers[i] = server
	}
	return servers, nil
}

// tabs has the tools that are connected now. Where tabs disagree about one, the destructive version counts.
func (b *Broker) tabs(ctx context.Context) (wire.Server, error) {
	catalogs, err := b.calls.ReachableCatalogs(ctx)
	tools, position := []wire.ServerTool{}, map[string]int{}
	for _, catalog := range catalogs {
		for _, offered := range catalog.Tools {
			tool := wire.ServerTool{Name: offered.Name}
			if json.Unmarshal(offered.Annotations, &tool.Annotations) != nil {
				tool.Annotations = wire.Hints{}
			}
			if i, seen := position[tool.Name]; !seen {
				position[tool.Name], tools = len(tools), append(tools, tool)
			} else if tool.Annotations.IsDestructive() {
				tools[i] = tool
			}
		}
	}
	return wire.Server{
		ServerSpec: wire.ServerSpec{
			Slug: wire.TabsSlug, Name: "Browser tabs", Transport: wire.TransportHTTP,
			Endpoint: b.own.Resource(access.AudienceGateway), TrustTier: wire.Trusted, Tools: tools,
		},
		Source: wire.SourceBuiltin, Freshness: wire.FreshLocal, ToolCount: len(tools),
	}, err
}

// Upstream is how the passthrough reaches a server.
func (b *Broker) Upstream(ctx context.Context, slug string) (upstream.Server, error) {
	server, err := b.Server(ctx, slug)
	if err != nil {
		return upstream.Server{}, err
	}
	return b.upstreamOf(ctx, server.ServerSpec)
}

func (b *Broker) upstreamOf(ctx context.Context, spec wire.ServerSpec) (upstream.Server, error) {
	credential, err := b.Vault.For(ctx, spec)
	return upstream.Server{
		Slug: spec.Slug, Transport: spec.Transport, Endpoint: spec.Endpoint,
		Header: credential.Carrier, Secret: credential.Value, Entry: strings.TrimPrefix(spec.Credential, wire.VaultPrefix),
	}, err
}
