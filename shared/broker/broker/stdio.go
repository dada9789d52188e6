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

// StdioSecret gives the holder of a running session's ticket the secret of one of that session's stdio servers.
func (b *Broker) StdioSecret(ctx context.Context, id string, request wire.SecretRequest) (none wire.StdioSecret, err error) {
	launched, err := b.serversOfTicket(ctx, id, request.Ticket)
	if err != nil {
		return none, err
	}
	notYours := fault.Forbidden.New("This session has no stdio server %.64q with a secret", request.Server)
	if !slices.ContainsFunc(launched, func(s wire.LaunchedServer) bool {
		return s.Slug == request.Server && s.Transport == wire.TransportStdio
	}) {
		return none, notYours
	}
	server, err := b.Server(ctx, request.Server)
	if err != nil {
		return none, err
	}
	if server.Transport != wire.TransportStdio || server.Credential == "" { // It may have been replaced since.
		return none, notYours
	}
	credential, err := b.Vault.For(ctx, server.ServerSpec)
	return wire.StdioSecret{Command: server.Command, Args: server.Args, Env: credential.Carrier, Value: credential.Value}, err
}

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
