package issuer

import (
	"context"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/auth/dpop"
	"github.com/tabwire/tabwire/shared/auth/oauth"
)

// builtin is our own authorization server, called in this process.
type builtin struct {
	name   string
	server *oauth.Server
}

func (b builtin) Name() string { return b.name }

func (b builtin) Mint(ctx context.Context, request TokenRequest) (Token, error) {
	spec, err := request.toSpec()
	if err != nil {
		return Token{}, err
	}
	tokens, err := b.server.Mint(ctx, spec)
	if err != nil {
		return Token{}, err
	}
	return Token{
		Value:        tokens.AccessToken,
		Scopes:       strings.Fields(tokens.Scope),
		Lifetime:     time.Duration(tokens.ExpiresIn) * time.Second,
		Confirmation: spec.Confirmation,
	}, nil
}

func (b builtin) Revoke(ctx context.Context, token string) error {
	return b.server.RevokeMinted(ctx, token)
}

func (builtin) Passthrough(context.Context, string) (string, error) { return "", nil }

func (builtin) Entitlements(context.Context) (Feed, error) { return Feed{}, ErrNoOrganisation }

// toSpec converts and validates the request. Both kinds of issuer use it.
func (r TokenRequest) toSpec() (oauth.TokenSpec, error) {
	confirmation, err := dpop.ConfirmationOf(r.Holder)
	if err != nil {
		return oauth.TokenSpec{}, err
	}
	spec := oauth.TokenSpec{
		Slug:         r.Slug,
		Resource:     r.Resource,
		Scopes:       r.Scopes,
		Lifetime:     max(r.Lifetime, time.Second), // A token's lifetime is in whole seconds.
		Confirmation: confirmation,
	}
	return spec, spec.Check()
}
