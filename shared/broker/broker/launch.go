package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/launchfile"
)

// Launch creates or renews a session, and resolves its persona's bindings into connections.
func (b *Broker) Launch(ctx context.Context, id string, request wire.LaunchRequest) (launch wire.Launch, err error) {
	ctx = context.WithoutCancel(ctx) // A token that has been minted must be stored, or it would never be revoked.
	persona, err := b.Persona(ctx, request.PersonaID)
	if err = cmp.Or(checkSessionID(id), err); err != nil {
		return launch, err
	}
	s, err := b.open(ctx, id, request)
	if err != nil {
		return launch, err
	}
	connections := make([]connection, len(persona.Bindings))
	var resolving errgroup.Group
	resolving.SetLimit(issuerCalls)
	for i, binding := range persona.Bindings {
		resolving.Go(func() error { return b.resolve(ctx, s, binding, &connections[i]) })
	}
	if err := resolving.Wait(); err != nil {
		return launch, err
	}

	launch = b.assemble(s, persona, connections)
	err = b.settle(ctx, s, launch.Servers, connections)
	if err == nil && b.files != "" && !request.NoFile {
		err = launchfile.Write(b.files, &launch, wire.CLIProgram)
	}
	// Last, so that a teardown either comes after all of this or is noticed.
	lease, ended := b.RenewLease(ctx, id)
	if sessionEnded.Is(ended) {
		return wire.Launch{}, errors.Join(ended, b.cleanUp(ctx, id))
	}
	launch.Lease = lease
	return launch, cmp.Or(err, ended)
}

// session is a running one, for the time of a launch.
type session struct {
	id       string
	keys     wire.LaunchKeys
	ceiling  time.Time
	deadline time.Time // for the issuer to answer
}

func (b *Broker) assemble(s session, persona wire.Persona, connections []connection) wire.Launch {
	launch := wire.Launch{
		SessionID: s.id, MCPConfig: wire.MCPConfig{Servers: map[string]wire.MCPEntry{}}, StrictMCPConfig: true, BootPrompt: persona.BootPrompt,
		AllowedTools: []string{}, PreapprovedTools: []string{}, Servers: []wire.LaunchedServer{}, Warnings: []string{},
	}
	if len(connections) == 0 {
		launch.Warnings = append(launch.Warnings, fmt.Sprintf("%s has no bindings, so the agent has no tools: add some with `tabwire bindings add`", persona.ID))
	}
	for _, c := range connections {
		for _, warning := range c.warnings {
			launch.Warnings = append(launch.Warnings, c.Slug+": "+warning)
		}
		if c.entry == nil {
			continue
		}
		launch.MCPConfig.Servers[c.Slug], launch.Servers = *c.entry, append(launch.Servers, c.LaunchedServer)
		launch.AllowedTools = append(launch.AllowedTools, c.rules.bound...)
		launch.PreapprovedTools = append(launch.PreapprovedTools, c.rules.preapproved...)
		launch.AskTools, launch.DeniedTools = append(launch.AskTools, c.rules.ask...), append(launch.DeniedTools, c.rules.denied...)
		launch.BlocksDangerousSkip = launch.BlocksDangerousSkip || c.RequireApproval
		if _, needsKeys := c.entry.Env[wire.EnvLaunchKeys]; needsKeys {
			launch.Keys = &s.keys
		}
	}
	return launch
}
