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

func (b builtin) Mint(ctx context.Context, ask Ask) (Token, error) {
	order, err := ask.order()
	if err != nil {
		return Token{}, err
	}
	tokens, err := b.server.Mint(ctx, order)
	if err != nil {
		return Token{}, err
	}
	return Token{
		Value:        tokens.AccessToken,
		Scopes:       strings.Fields(tokens.Scope),
		Lifetime:     time.Duration(tokens.ExpiresIn) * time.Second,
		Confirmation: order.Confirmation,
	}, nil
}

func (b builtin) Revoke(ctx context.Context, token string) error {
	return b.server.Withdraw(ctx, token)
}

func (builtin) Passthrough(context.Context, string) (string, error) { return "", nil }

func (builtin) Entitlements(context.Context) (Feed, error) { return Feed{}, ErrNoOrganisation }

// order converts and validates the request. Both kinds of issuer use it.
func (a Ask) order() (oauth.Order, error) {
	confirmation, err := dpop.ConfirmationOf(a.Holder)
	if err != nil {
		return oauth.Order{}, err
	}
	o := oauth.Order{
		Slug:         a.Slug,
		Resource:     a.Resource,
		Scopes:       a.Scopes,
		Lifetime:     max(a.Lifetime, time.Second), // A token's lifetime is in whole seconds.
		Confirmation: confirmation,
	}
	return o, o.Check()
}
