package broker

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/upstream"
)

// Discover asks a server for its tools. It is passed in, so that only one Lambda links an MCP client.
type Discover func(context.Context, upstream.Server, config.Limits) ([]wire.ServerTool, error)

// AddLocal registers a server, or replaces a local one. It never runs a command.
func (b *Broker) AddLocal(ctx context.Context, spec wire.ServerSpec, discover Discover) (server wire.Server, err error) {
	if err := b.checkSpec(&spec); err != nil {
		return server, err
	}
	reached, err := b.upstreamOf(ctx, spec)
	if fault.Conflict.Is(err) {
		err = fault.BadRequest.New("%v", err)
	}
	if err != nil {
		return server, err
	}
	var warnings []string
	if spec.Tools == nil && spec.Transport != wire.TransportStdio {
		spec.Tools, err = discover(ctx, reached, b.settings.Limits)
		if err = cmp.Or(err, b.checkTools(spec.Tools)); err != nil {
			spec.Tools = nil
			warnings = append(warnings, fmt.Sprintf("Its tools could not be listed; add it again when it answers: %v", err))
		}
	}
	err = b.changeCatalog(ctx, func(change *catalogChange) error {
		if old := change.before[spec.Slug]; warnings != nil && old.Endpoint == spec.Endpoint {
			spec.Tools = old.Tools // Or an outage would open a known list to any tool.
		}
		return change.put(ctx, spec, wire.SourceLocal, 0)
	})
	if err == nil {
		server, err = b.Server(ctx, spec.Slug)
	}
	server.Warnings = warnings
	return server, err
}

// RemoveServer also withdraws its tokens. Bindings to it stay, and are warnings at a launch.
func (b *Broker) RemoveServer(ctx context.Context, slug string) error {
	if slug == wire.TabsSlug {
		return fault.BadRequest.New("%s is built in", slug)
	}
	if err := wire.CheckSlug("slug", slug); err != nil {
		return err
	}
	return b.changeCatalog(ctx, func(change *catalogChange) error { return change.remove(ctx, slug) })
}
