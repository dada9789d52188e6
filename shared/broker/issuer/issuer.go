// Package issuer gets and revokes the tokens of launched agents, at an external authorization server or at
// our own.
package issuer

import (
	"context"
	"errors"
	"time"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Issuer mints tokens. Its errors contain no secret, and may be shown to the owner.
type Issuer interface {
	// Name returns the OAuth issuer identifier.
	Name() string
	// Mint returns a token for one server.
	Mint(context.Context, TokenRequest) (Token, error)
	// Revoke succeeds for a token that is revoked already, or has expired.
	Revoke(ctx context.Context, token string) error
	// Passthrough returns the URL of the issuer's own passthrough to a server, or "" if it has none.
	Passthrough(ctx context.Context, slug string) (string, error)
	// Entitlements fetches the list of servers that the organisation allows.
	Entitlements(context.Context) (Feed, error)
}

// New returns the configured issuer, or else our own. It makes no request.
func New(settings config.Config, own *oauth.Server) Issuer {
	if settings.Broker.Issuer == "" {
		return builtin{name: settings.BaseURL(), server: own}
	}
	return &external{settings: settings.Broker}
}

// TokenRequest describes the token that one launch needs for one server.
type TokenRequest struct {
	Slug     string
	Resource string
	Scopes   []string
	Lifetime time.Duration
	Holder   wire.HolderKey
}

// Token is a token as issued. Its scopes and lifetime may differ from those requested.
type Token struct {
	Value  string
	Scopes []string
	// Lifetime is 0 if the issuer did not say.
	Lifetime     time.Duration
	Confirmation access.Confirmation
}

// Feed is the servers that the organisation lets this broker use.
type Feed struct {
	// Lifetime is how long the list is valid.
	Lifetime time.Duration
	Servers  []wire.ServerSpec
}

var (
	// ErrNoOrganisation is returned by Entitlements of the built-in issuer.
	ErrNoOrganisation = errors.New("org-disabled")
	// ErrNoFeed is returned by Entitlements of an external issuer whose metadata names no feed.
	ErrNoFeed = errors.New("no-feed")
)

// ErrContract is wrapped by every error of an issuer that speaks another major version of the contract.
var ErrContract = errors.New("the issuer speaks another version of the broker contract")
