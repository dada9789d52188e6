package oauth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/oauth/internal/store"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// Tokens is the token endpoint's reply.
type Tokens struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token,omitempty"`
	Scope        string `json:"scope"`
	IssuedType   string `json:"issued_token_type,omitempty"`
}

// newSecret is a code, a refresh token or a client's secret.
func newSecret() string { return access.NewToken(wire.OAuthSecretPrefix) }

// grant is what a code or a refresh token is good for.
type grant struct {
	id, resource string
	scopes       []string
	replaces     []byte // the hash of the refresh token that was presented
}

// stolen means that a code or a refresh token has come a second time.
type stolen struct{ grantID string }

func (stolen) Error() string { return "used before" }

// Exchange serves the token endpoint for a client that has proved itself.
func (s *Server) Exchange(r *http.Request, client Client, form url.Values) (tokens Tokens, err error) {
	ctx := r.Context()
	var find func(context.Context, *store.Queries, Client, url.Values) (grant, error)
	switch form.Get("grant_type") {
	case "authorization_code":
		find = grantOfCode
	case "refresh_token":
		find = grantOfRefreshToken
	case GrantClientCredentials, GrantTokenExchange:
		return s.grantToBroker(r, client, form)
	default:
		return tokens, UnsupportedGrant.New("grant_type must be one of %s", strings.Join(GrantTypes, ", "))
	}
	resource, err := s.resourceMeant(form["resource"])
	if err != nil {
		return tokens, err
	}
	tokens, err = s.redeem(ctx, client, resource, func(q *store.Queries) (grant, error) { return find(ctx, q, client, form) })
	if theft, ok := errors.AsType[stolen](err); ok {
		s.log.WarnContext(ctx, "a code or refresh token was used twice, so its grant is revoked", "client", client.ID, "grant", theft.grantID)
		if err = s.RevokeGrant(ctx, theft.grantID); err == nil || fault.NotFound.Is(err) {
			s.noteRevocation(ctx, client.ID, theft.grantID, "reuse")
			err = InvalidGrant.New("This was used before, so all that it gave is revoked")
		}
	}
	return tokens, err
}

// redeem issues tokens on the grant that find locks, so of two requests at once the second sees what the first did.
func (s *Server) redeem(ctx context.Context, client Client, resource string, find func(*store.Queries) (grant, error)) (tokens Tokens, err error) {
	signer, err := s.signer(ctx)
	if err != nil {
		return tokens, err
	}
	idle := grantIdle
	if client.ID == console.ID {
		idle = consoleIdle
	}
	err = s.db.InTx(ctx, func(tx postgres.Querier) error {
		q := store.New(tx)
		g, err := find(q)
		if err == nil {
			tokens, err = s.issue(signer, client, g, cmp.Or(resource, g.resource))
		}
		if err != nil {
			return err
		}
		return q.AddRefreshToken(ctx, store.AddRefreshTokenParams{
			Hash: access.Hash(tokens.RefreshToken), GrantID: g.id, Replaces: g.replaces, IdleSeconds: idle.Seconds(),
		})
	})
	return tokens, err
}

var verifierPattern = regexp.MustCompile(`^[\w.~-]{43,128}$`)

func grantOfCode(ctx context.Context, q *store.Queries, client Client, form url.Values) (grant, error) {
	row, err := q.LockGrantByCode(ctx, access.Hash(form.Get("code")))
	verifier := form.Get("code_verifier")
	challenge := base64.RawURLEncoding.EncodeToString(access.Hash(verifier))
	switch {
	case err != nil && !postgres.NoRows(err):
	case row.ClientID != client.ID:
		err = InvalidGrant.New("The code is unknown or has expired")
	case !verifierPattern.MatchString(verifier) || subtle.ConstantTimeCompare([]byte(challenge), []byte(row.Challenge)) != 1:
		err = InvalidGrant.New("code_verifier does not fit the code_challenge")
	case form.Get("redirect_uri") != row.RedirectUri && (row.RedirectUri != "" || !slices.Contains(client.RedirectURIs, form.Get("redirect_uri"))):
		err = InvalidGrant.New("redirect_uri is not the one that was authorized")
	case row.Redeemed: // Last, or a code from a browser's history would be enough to revoke a grant.
		err = stolen{row.ID}
	}
	return grant{id: row.ID, resource: row.Resource, scopes: row.Scopes}, err
}

func grantOfRefreshToken(ctx context.Context, q *store.Queries, client Client, form url.Values) (grant, error) {
	presented := access.Hash(form.Get("refresh_token"))
	row, err := q.LockGrantByRefreshToken(ctx, store.LockGrantByRefreshTokenParams{Hash: presented, GraceSeconds: refreshGrace.Seconds()})
	switch {
	case err != nil && !postgres.NoRows(err):
		return grant{}, err
	case row.ClientID != client.ID:
		return grant{}, InvalidGrant.New("The refresh token is unknown, expired or revoked")
	case row.Reused:
		return grant{}, stolen{row.ID}
	}
	g := grant{id: row.ID, resource: row.Resource, scopes: row.Scopes, replaces: presented}
	if asked := known(scopesIn(form), true); len(asked) > 0 {
		held := withImplied(known(row.Scopes, true))
		if slices.ContainsFunc(asked, func(scope Scope) bool { return !slices.Contains(held, scope.Name) }) {
			return g, InvalidScope.New("The owner granted only: %s", strings.Join(row.Scopes, " "))
		}
		g.scopes = namesOf(asked)
	}
	return g, nil
}

// claims is an access token, after RFC 9068.
type claims struct {
	jwt.Claims
	ClientID string `json:"client_id,omitempty"`
	Scope    string `json:"scope"`
	GrantID  string `json:"sid,omitempty"`

	// Only the broker's tokens have these.
	Use          use                 `json:"tabwire_use,omitempty"`
	Confirmation access.Confirmation `json:"cnf,omitzero"`
	// Ancestors is the ids of the tokens that this one narrows. Revoking any of them revokes it.
	Ancestors []string `json:"tabwire_ancestors,omitempty"`
}

// OwnerSubject is the one person who logs in here.
const OwnerSubject = "owner"

func (s *Server) issue(signer jose.Signer, client Client, g grant, resource string) (Tokens, error) {
	api := s.Resource(access.AudienceAPI)
	// Our CLI's grant also covers the gateway, for `tabwire mcp`: that allows nothing which the REST routes do not.
	if resource != g.resource && (client.ID != cli.ID || g.resource != api) {
		return Tokens{}, InvalidTarget.New("The owner granted access only to %s", g.resource)
	}
	now, scope := time.Now(), strings.Join(namesOf(known(g.scopes, resource == api)), " ")
	token, err := jwt.Signed(signer).Claims(claims{
		Claims: jwt.Claims{
			ID: wire.NewID(), Issuer: s.Issuer(), Subject: OwnerSubject, Audience: jwt.Audience{resource},
			IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(tokenLifetime)),
		},
		ClientID: client.ID, Scope: scope, GrantID: g.id,
	}).Serialize()
	return Tokens{AccessToken: token, TokenType: "Bearer", ExpiresIn: int(tokenLifetime.Seconds()), RefreshToken: newSecret(), Scope: scope}, err
}
