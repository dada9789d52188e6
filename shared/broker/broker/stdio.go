package broker

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"slices"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// StdioSecret returns the command and the secret of one of a running session's stdio servers. The caller
// must present the session's ticket, which is in the launch's keys file.
func (b *Broker) StdioSecret(ctx context.Context, id string, request wire.SecretRequest) (wire.StdioSecret, error) {
	launched, err := b.serversOfTicket(ctx, id, request.Ticket)
	if err != nil {
		return wire.StdioSecret{}, err
	}
	refusal := fault.Forbidden.New("This session has no stdio server %.64q with a secret", request.Server)
	requested := func(s wire.LaunchedServer) bool {
		return s.Slug == request.Server && s.Transport == wire.TransportStdio
	}
	if !slices.ContainsFunc(launched, requested) {
		return wire.StdioSecret{}, refusal
	}
	server, err := b.Server(ctx, request.Server)
	if err != nil {
		return wire.StdioSecret{}, err
	}
	// The server may have been replaced since the launch.
	if server.Transport != wire.TransportStdio || server.Credential == "" {
		return wire.StdioSecret{}, refusal
	}
	credential, err := b.Vault.For(ctx, server.ServerSpec)
	if err != nil {
		return wire.StdioSecret{}, err
	}
	return wire.StdioSecret{
		Command: server.Command, Args: server.Args, Env: credential.HeaderOrEnv, Value: credential.Value,
	}, nil
}

// serversOfTicket checks the ticket of a running session, and returns that session's servers.
func (b *Broker) serversOfTicket(ctx context.Context, id, ticket string) (servers []wire.LaunchedServer, err error) {
	refusal := fault.Unauthorized.New("Unauthorized: the ticket is wrong, or its session has ended")
	if wire.CheckID("", id) != nil {
		return nil, refusal
	}
	row, err := b.store.RunningLaunch(ctx, id)
	if postgres.NoRows(err) {
		return nil, refusal
	}
	if err != nil {
		return nil, err
	}
	keys, err := b.unsealKeys(row.SealedKeys)
	if err != nil {
		return nil, err
	}
	if subtle.ConstantTimeCompare(access.Hash(ticket), access.Hash(keys.Ticket)) != 1 {
		return nil, refusal
	}
	err = json.Unmarshal(row.Servers, &servers)
	return servers, err
}
