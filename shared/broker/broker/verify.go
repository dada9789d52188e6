package broker

import (
	"context"
	"fmt"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// Verify turns any access token into a principal: a launched agent's, or else a login's.
//
// An agent's token is recognized by its hash. So any issuer's will do, opaque
// ones too, and it stops working when its session does, whatever the issuer thinks.
func (b *Broker) Verify(ctx context.Context, token string, audience access.Audience) (none access.Principal, err error) {
	if audience == access.AudienceAPI {
		return b.own.Verify(ctx, token, audience)
	}
	server, err := b.serverAt(ctx, audience)
	if err != nil {
		return none, err
	}
	row, err := b.store.FindToken(ctx, access.Hash(token))
	switch {
	case postgres.NoRows(err):
		return b.verifyUnknown(ctx, token, audience, server)
	case err != nil:
		return none, fmt.Errorf("look up a token: %w", err)
	case !row.Live || row.Slug != server.Slug || row.Resource != server.Endpoint || row.Url != b.own.Resource(audience):
		b.log.InfoContext(ctx, "launch token refused", "session", row.LaunchID, "live", row.Live, "for", row.Url)
		return none, access.Unauthorized()
	}
	launch := &access.Launch{
		Slug: row.Slug, Tools: row.Tools, Whole: isWhole(access.LaunchOf(row.Slug, row.Scopes).Tools),
		Confirmation: access.Confirmation{Key: row.Key, Certificate: row.Certificate},
	}
	return admit(access.Principal{Subject: access.SubjectLaunch, App: row.LaunchID, Launch: launch}, server), nil
}

// serverAt is the server whose tokens an audience takes. A stranger does not learn which slugs exist.
func (b *Broker) serverAt(ctx context.Context, audience access.Audience) (wire.Server, error) {
	if audience == access.AudienceGateway {
		return wire.Server{ServerSpec: wire.ServerSpec{Slug: wire.TabsSlug, Endpoint: b.own.Resource(audience)}}, nil
	}
	if slug := audience.RelaySlug(); slug == wire.TabsSlug || wire.CheckSlug("", slug) != nil {
		return wire.Server{}, access.Unauthorized()
	}
	server, err := b.Server(ctx, audience.RelaySlug())
	if fault.NotFound.Is(err) || server.Transport == wire.TransportStdio {
		return server, access.Unauthorized()
	}
	return server, err
}

// verifyUnknown is for a token that no launch of ours asked for.
func (b *Broker) verifyUnknown(ctx context.Context, token string, audience access.Audience, server wire.Server) (p access.Principal, err error) {
	if audience == access.AudienceGateway {
		if p, err = b.own.Verify(ctx, token, audience); !fault.Unauthorized.Is(err) {
			return p, err
		}
	}
	if p, err = b.own.VerifyBrokered(ctx, token, server.Slug, server.Endpoint); err != nil {
		return access.Principal{}, err
	}
	p.Launch.Whole = isWhole(p.Launch.Tools)
	return admit(p, server), nil
}

// admit holds an agent to what the catalog has now, which may be less than at its launch.
func admit(p access.Principal, server wire.Server) access.Principal {
	p.Launch.Tools = callable(server, p.Launch.Tools)
	p.Scopes = []access.Scope{access.ScopeRelay}
	if server.Slug == wire.TabsSlug {
		p.Scopes = []access.Scope{access.ScopeGateway}
	}
	return p
}
