package broker

import (
	"context"
	"fmt"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/upstream"
)

// Discover asks a server for its tools. It is a parameter, so that only one Lambda has to link an MCP client.
type Discover func(context.Context, upstream.Server, config.Limits) ([]wire.ServerTool, error)

// AddLocal registers a server, or replaces a local one. It never runs a stdio server's command.
func (b *Broker) AddLocal(ctx context.Context, spec wire.ServerSpec, discover Discover) (wire.Server, error) {
	if err := b.checkSpec(&spec); err != nil {
		return wire.Server{}, err
	}
	remote, err := b.upstreamOf(ctx, spec)
	if fault.Conflict.Is(err) { // The vault entry is missing, or is pinned to another server.
		return wire.Server{}, fault.BadRequest.New("%v", err)
	}
	if err != nil {
		return wire.Server{}, err
	}
	var discoveryErr error
	if spec.Tools == nil && spec.Transport != wire.TransportStdio {
		spec.Tools, discoveryErr = b.discoverTools(ctx, remote, discover)
	}
	err = b.changeCatalog(ctx, func(change *catalogChange) error {
		// Keep the known tools if discovery failed. Without a list, the server would be open to any tool.
		if old := change.before[spec.Slug]; discoveryErr != nil && old.Endpoint == spec.Endpoint {
			spec.Tools = old.Tools
		}
		return change.put(ctx, spec, wire.SourceLocal, 0)
	})
	if err != nil {
		return wire.Server{}, err
	}
	server, err := b.Server(ctx, spec.Slug)
	if err != nil {
		return wire.Server{}, err
	}
	if discoveryErr != nil {
		warning := fmt.Sprintf("Its tools could not be listed; add it again when it answers: %v", discoveryErr)
		server.Warnings = []string{warning}
	}
	return server, nil
}

func (b *Broker) discoverTools(
	ctx context.Context, remote upstream.Server, discover Discover,
) ([]wire.ServerTool, error) {
	tools, err := discover(ctx, remote, b.settings.Limits)
	if err != nil {
		return nil, err
	}
	if err := b.checkTools(tools); err != nil {
		return nil, err
	}
	return tools, nil
}

// RemoveServer deletes a server and withdraws its tokens. Bindings to it remain, and cause a warning at each
// launch.
func (b *Broker) RemoveServer(ctx context.Context, slug string) error {
	if slug == wire.TabsSlug {
		return fault.BadRequest.New("%s is built in", slug)
	}
	if err := wire.CheckSlug("slug", slug); err != nil {
		return err
	}
	return b.changeCatalog(ctx, func(change *catalogChange) error { return change.remove(ctx, slug) })
}
