package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/dpop"
	"github.com/tabwire/tabwire/shared/base/origin"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// use marks the broker's tokens, which rest on no consent of the owner's.
type use string

const (
	// useApp is good only for exchanging.
	useApp use = "app"
	// useExchanged came from the token endpoint, and lives until it expires or is revoked.
	useExchanged use = "exchanged"
	// useLaunch was minted in this process. It gets in here only while the broker vouches for it.
	useLaunch use = "launch"
)

// Order is a token for some tools of one server.
type Order struct {
	Slug     string
	Resource string
	Scopes   []string
	// Lifetime is cut to the session ceiling, which is also its default.
	Lifetime     time.Duration
	Confirmation access.Confirmation
}

// scopeBytesMax keeps a token small enough for a header.
const scopeBytesMax = 8 << 10

// Check refuses an order for anything but tools of its server.
func (o Order) Check() error {
	switch {
	case wire.CheckSlug("", o.Slug) != nil:
		return InvalidTarget.New("audience must be a server's slug")
	case !isResource(o.Resource):
		return InvalidTarget.New("resource must be one http or https URL of at most 2 KB, with no fragment")
	case len(o.Scopes) == 0 || slices.ContainsFunc(o.Scopes, func(scope string) bool { return slugOf(scope) != o.Slug }):
		return InvalidScope.New("Each scope must be mcp:%[1]s:<tool> or mcp:%[1]s:*, with no space", o.Slug)
	}
	return checkScopeSize(o.Scopes)
}

func isResource(url string) bool {
	o, ok := origin.Parse(url)
	return ok && o.WebHostname() != "" && len(url) <= 2<<10 && !strings.Contains(url, "#")
}

func checkScopeSize(scopes []string) error {
	if len(strings.Join(scopes, " ")) > scopeBytesMax {
		return InvalidScope.New("The scopes are over %d KB: name fewer tools, or the whole server", scopeBytesMax>>10)
	}
	return nil
}

// slugOf is "" unless a scope is mcp:<slug>:<tool>.
func slugOf(scope string) string {
	parts := strings.SplitN(scope, ":", 3)
	if len(parts) < 3 || parts[0] != "mcp" || parts[2] == "" || strings.ContainsFunc(scope, unicode.IsSpace) {
		return ""
	}
	return parts[1]
}

// Mint is a token exchange for the broker in this process, which needs no secret.
func (s *Server) Mint(ctx context.Context, o Order) (Tokens, error) {
	c, err := s.claimsFor(o, useLaunch)
	if err != nil {
		return Tokens{}, err
	}
	return s.signBrokered(ctx, c)
}

// Withdraw revokes a token from [Server.Mint].
func (s *Server) Withdraw(ctx context.Context, token string) error {
	c, _, err := s.identify(ctx, token)
	if c != nil && c.Use != "" {
		_, err = s.spend(ctx, c.ID, c.Expiry.Time())
	}
	return err
}

func (s *Server) claimsFor(o Order, u use) (claims, error) {
	ceiling := s.settings.Broker.Ceiling
	return s.brokerClaims(u, jwt.Audience{o.Slug, o.Resource}, o.Scopes, min(cmp.Or(o.Lifetime, ceiling), ceiling), o.Confirmation), o.Check()
}

func (s *Server) brokerClaims(u use, audience jwt.Audience, scopes []string, lifetime time.Duration, bound access.Confirmation) claims {
	now, client := time.Now(), s.settings.Broker.ClientID
	return claims{
		Claims: jwt.Claims{
			ID: wire.NewID(), Issuer: s.settings.BaseURL(), Subject: client, Audience: audience,
			IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(lifetime)),
		},
		ClientID: client, Scope: strings.Join(scopes, " "), Use: u, Confirmation: bound,
	}
}

func (s *Server) signBrokered(ctx context.Context, c claims) (Tokens, error) {
	signer, err := s.signer(ctx)
	if err != nil {
		return Tokens{}, err
	}
	token, err := jwt.Signed(signer).Claims(c).Serialize()
	return Tokens{AccessToken: token, TokenType: c.tokenType(), ExpiresIn: int(*c.Expiry - *c.IssuedAt), Scope: c.Scope}, err
}

func (c claims) tokenType() string {
	if c.Confirmation.Key != "" {
		return dpop.Scheme
	}
	return "Bearer"
}

// VerifyBrokered accepts a token that the token endpoint exchanged for one
// server. The caller must still call [Server.CheckPossession].
func (s *Server) VerifyBrokered(ctx context.Context, token, slug, resource string) (access.Principal, error) {
	c, err := s.readOwn(ctx, token)
	switch {
	case err != nil:
	case s.settings.Broker.Issuer != "": // If that is this server, it may be a launch's token, spelt so as to miss its row.
		err = badToken{errors.New("it is not a launch's")}
	case c.Use != useExchanged || c.ClientID != s.settings.Broker.ClientID || !s.issuesForBroker():
		err = badToken{errors.New("it is not from an exchange by the broker's client")}
	case !slices.Equal(c.Audience, jwt.Audience{slug, resource}):
		err = badToken{jwt.ErrInvalidAudience}
	}
	if err != nil {
		return access.Principal{}, s.refusal(ctx, err)
	}
	launch := access.LaunchOf(slug, strings.Fields(c.Scope))
	launch.Confirmation = c.Confirmation
	// The colon keeps it apart from every session.
	return access.Principal{Subject: access.SubjectLaunch, App: "token:" + c.ID, Launch: launch}, nil
}

// CheckPossession refuses a request that does not prove what its token is bound to. It spends the proof.
func (s *Server) CheckPossession(r *http.Request, token string, c access.Confirmation) error {
	return s.proofs.Check(r, token, c)
}
