package broker

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/broker/internal/store"
	"github.com/tabwire/tabwire/shared/broker/issuer"
)

// keepToken stores a token so that it can be recognized, and revoked. One that we refused is due for that at once.
func (b *Broker) keepToken(ctx context.Context, sessionID string, server wire.Server, c *connection, ask issuer.Ask, token issuer.Token, refused bool) error {
	sealed, err := b.keyring.Seal(token.Value)
	if err != nil {
		return err
	}
	err = b.store.AddToken(ctx, store.AddTokenParams{
		Hash: access.Hash(token.Value), LaunchID: sessionID, Slug: ask.Slug, Resource: ask.Resource, Url: c.URL,
		Tools:  append([]string{}, callable(server, c.tools)...),
		Scopes: append([]string{}, token.Scopes...), Key: token.Confirmation.Key, Certificate: token.Confirmation.Certificate,
		Issuer: b.issuer.Name(), Sealed: sealed, LifetimeSeconds: cmp.Or(token.Lifetime, endedKept).Seconds(), Withdrawn: refused,
	})
	if err != nil {
		return fmt.Errorf("store a token: %w", err)
	}
	return nil
}

// settle records what a launch resolved to. Tokens of an earlier launch of the
// session stay good for the agent that holds them, unless the bindings no longer allow as much.
func (b *Broker) settle(ctx context.Context, s session, servers []wire.LaunchedServer, connections []connection) error {
	if err := b.store.SetLaunchServers(ctx, store.SetLaunchServersParams{ID: s.id, Servers: wire.Encode(servers)}); err != nil {
		return err
	}
	tokens, err := b.store.LiveTokens(ctx, s.id)
	var tooWide [][]byte
	for _, token := range tokens {
		tools := access.LaunchOf(token.Slug, token.Scopes).Tools
		if !slices.ContainsFunc(connections, func(c connection) bool { return c.Slug == token.Slug && includes(c.bound, tools) }) {
			tooWide = append(tooWide, token.Hash)
		}
	}
	if tooWide == nil {
		return cmp.Or(err, b.revokeDue(ctx, s.id, teardownPatience))
	}
	err = b.store.WithdrawTokens(ctx, tooWide)
	b.finishRevoking(ctx, s.id)
	return err
}
