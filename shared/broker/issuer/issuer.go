// Package issuer owns getting and revoking the tokens of launched agents, from
// an outside authorization server or from our own.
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

// Issuer mints tokens. Its errors are fit to show to the owner, and hold no secret.
type Issuer interface {
	// Name is its issuer identifier.
	Name() string
	Mint(context.Context, Ask) (Token, error)
	// Revoke succeeds for a token that is revoked already, or has expired.
	Revoke(ctx context.Context, token string) error
	// Passthrough is the URL of the issuer's own passthrough to a server, or "" if it has none.
	Passthrough(ctx context.Context, slug string) (string, error)
	// Entitlements reads the organisation's feed.
	Entitlements(context.Context) (Feed, error)
}

// New returns the configured issuer, or else our own. It touches no network.
func New(settings config.Config, own *oauth.Server) Issuer {
	if settings.Broker.Issuer == "" {
		return builtin{settings.BaseURL(), own}
	}
	return &outside{settings: settings.Broker}
}

// Ask is the token that one launch needs for one server.
type Ask struct {
	Slug     string
	Resource string
	Scopes   []string
	Lifetime time.Duration
	Holder   wire.HolderKey
}

// Token is what the issuer gave, which may be more or less than was asked.
type Token struct {
	Value  string
	Scopes []string
	// Lifetime is 0 if the issuer did not say.
	Lifetime     time.Duration
	Confirmation access.Confirmation
}

// Feed is the servers that the organisation lets this broker use.
type Feed struct {
	// Lifetime is how long the list holds.
	Lifetime time.Duration
	Servers  []wire.ServerSpec
}

// ErrNoOrganisation is the entitlements of our own issuer, and ErrNoFeed those of one whose metadata names none.
var (
	ErrNoOrganisation = errors.New("org-disabled")
	ErrNoFeed         = errors.New("no-feed")
)

// ErrContract is wrapped by every error of an issuer that speaks another major version of the contract.
var ErrContract = errors.New("the issuer speaks another version of the broker contract")
