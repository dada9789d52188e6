package broker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tabwire/tabwire/shared/access"
	"github.com/tabwire/tabwire/shared/broker/internal/store"
	"github.com/tabwire/tabwire/shared/issuer"
	"github.com/tabwire/tabwire/shared/wire"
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

// teardownPatience is enough for an issuer that works. What it leaves, the sweep retries.
const teardownPatience = time.Second

// finishRevoking follows a change that left tokens no longer live. It cannot fail, since the change is stored.
func (b *Broker) finishRevoking(ctx context.Context, sessionID string) {
	var caches sync.WaitGroup
	caches.Go(access.OutlastRecentTokens)
	defer caches.Wait()
	if err := b.revokeDue(context.WithoutCancel(ctx), sessionID, teardownPatience); err != nil {
		b.log.WarnContext(ctx, "revoking is left to the sweep", "error", err)
	}
}

// revokeDue asks the issuer to revoke one session's dead tokens, or with "" everyone's. Its error is the database's.
func (b *Broker) revokeDue(ctx context.Context, sessionID string, patience time.Duration) error {
	due, err := b.store.DueTokens(ctx, store.DueTokensParams{Issuer: b.issuer.Name(), LaunchID: sessionID})
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var warning sync.Once
	var revoking errgroup.Group
	revoking.SetLimit(issuerCalls)
	for i := 0; i < len(due) && asking.Err() == nil; i++ {
		revoking.Go(func() error {
			token, err := b.keyring.Unseal(due[i].Sealed)
			if err == nil {
				err = b.issuer.Revoke(asking, token)
			}
			if err != nil {
				warning.Do(func() {
					b.log.WarnContext(ctx, "the issuer did not revoke a token, and will be asked again", "error", err)
				})
				return b.store.PostponeToken(ctx, due[i].Hash)
			}
			return b.store.ForgetToken(ctx, due[i].Hash)
		})
	}
	return cmp.Or(err, revoking.Wait())
}
