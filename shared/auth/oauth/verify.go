package oauth

import (
	"context"
	"errors"
	"fmt"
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

// badToken is a fault of the token's, as opposed to one of ours.
type badToken struct{ error }

func isBad(err error) bool {
	_, bad := errors.AsType[badToken](err)
	return bad
}

// Verify turns an access token for an audience into a principal. Why one is refused goes only to the log.
func (s *Server) Verify(ctx context.Context, token string, audience access.Audience) (access.Principal, error) {
	read, prefix := s.readOwn, ""
	if s.outside != nil {
		read, prefix = s.readOutside, "user:" // So that no outside name can be one of ours.
	}
	c, err := read(ctx, token)
	switch {
	case err != nil:
	case !c.Audience.Contains(s.Resource(audience)):
		err = badToken{jwt.ErrInvalidAudience}
	case c.Use != "" || len(access.LaunchOf(wire.TabsSlug, strings.Fields(c.Scope)).Tools) > 0:
		err = badToken{errors.New("it is the broker's, or a launched agent's")}
	case c.Confirmation != access.Confirmation{}:
		err = badToken{errors.New("it is bound to a key, which only a launched agent's token may be")}
	}
	if err != nil {
		return access.Principal{}, s.refusal(ctx, err)
	}
	held := withImplied(known(strings.Fields(c.Scope), s.outside == nil && audience == access.AudienceAPI))
	if audience == access.AudienceGateway {
		held = append(held, access.ScopeGateway)
	}
	return access.Principal{Subject: access.Subject(prefix + c.Subject), App: c.ClientID, Scopes: held}, nil
}

func (s *Server) refusal(ctx context.Context, err error) error {
	if !isBad(err) {
		return err
	}
	s.log.InfoContext(ctx, "access token refused", "reason", err.Error())
	return access.Unauthorized()
}

// check checks all but the audience.
func (c claims) check(issuer string) error {
	if c.Expiry == nil || time.Now().After(c.Expiry.Time()) {
		return badToken{jwt.ErrExpired}
	}
	if c.Subject == "" || wire.CheckName("", c.Subject) != nil || wire.CheckName("", c.ClientID) != nil {
		return badToken{errors.New("its sub or client_id is missing or unusable")}
	}
	if err := c.Validate(jwt.Expected{Issuer: issuer}); err != nil {
		return badToken{err}
	}
	return nil
}

var errMalformed = badToken{errors.New("it is not a JWT signed with an allowed algorithm")}

func (s *Server) readOwn(ctx context.Context, token string) (c claims, err error) {
	parsed, err := jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.ES256})
	if err != nil {
		return c, errMalformed // The library's message may quote the token.
	}
	keys, err := s.PublicKeys(ctx)
	if err != nil {
		return c, fmt.Errorf("read the signing keys: %w", err)
	}
	if err := keys.Verify(parsed, &c); err != nil {
		return c, badToken{err}
	}
	if err := c.check(s.settings.BaseURL()); err != nil {
		return c, err
	}
	live, err := s.isLive(ctx, c)
	if err == nil && !live {
		err = badToken{errors.New("it was revoked")}
	}
	return c, err
}

// isLive reports whether nothing that a token rests on has been revoked.
func (s *Server) isLive(ctx context.Context, c claims) (bool, error) {
	if c.Use == "" {
		return s.store.IsLive(ctx, store.IsLiveParams{GrantID: c.GrantID, TokenID: c.ID})
	}
	spent, err := s.store.AnySpent(ctx, append([]string{c.ID}, c.Ancestors...))
	return !spent, err
}

// Introspection is the reply of RFC 7662.
type Introspection struct {
	Active    bool   `json:"active"`
	TokenType string `json:"token_type,omitempty"`
	*claims
}

// Introspect describes a live token. It tells a client only of its own; clientID is "" for the owner.
func (s *Server) Introspect(ctx context.Context, clientID, token string) (Introspection, error) {
	c, isAccess, err := s.identify(ctx, token)
	if c == nil || (clientID != "" && c.ClientID != clientID) {
		return Introspection{}, err
	}
	if isAccess {
		return Introspection{true, c.tokenType(), c}, nil
	}
	return Introspection{Active: true, claims: c}, nil
}

// identify returns nil for anything but a live access token, or a refresh token that can still be used.
func (s *Server) identify(ctx context.Context, token string) (c *claims, isAccess bool, err error) {
	if !strings.HasPrefix(token, wire.OAuthSecretPrefix) {
		own, err := s.readOwn(ctx, token)
		if err == nil {
			return &own, true, nil
		}
		if isBad(err) {
			err = nil
		}
		return nil, false, err
	}
	row, err := s.refreshToken(ctx, token)
	if err != nil || row.ID == "" || row.Reused {
		return nil, false, err
	}
	return &claims{
		Claims:   jwt.Claims{Issuer: s.Issuer(), Subject: OwnerSubject, Audience: jwt.Audience{row.Resource}},
		ClientID: row.ClientID, Scope: strings.Join(row.Scopes, " "), GrantID: row.ID,
	}, false, nil
}

// refreshToken returns an empty row for one that is unknown.
func (s *Server) refreshToken(ctx context.Context, token string) (store.LockGrantByRefreshTokenRow, error) {
	row, err := s.store.LockGrantByRefreshToken(ctx, store.LockGrantByRefreshTokenParams{Hash: access.Hash(token), GraceSeconds: refreshGrace.Seconds()})
	if postgres.NoRows(err) {
		err = nil
	}
	return row, err
}

// Revoke follows RFC 7009, and returns once the token works at no instance. A
// refresh token takes its grant with it. A token that is not the client's is ignored.
func (s *Server) Revoke(ctx context.Context, client Client, token string) error {
	row, err := s.refreshToken(ctx, token)
	if row.ClientID == client.ID {
		s.noteRevocation(ctx, client.ID, row.ID, "refresh_token")
		if err = s.RevokeGrant(ctx, row.ID); fault.NotFound.Is(err) {
			return nil
		}
	}
	if err != nil || row.ID != "" {
		return err
	}
	c, _, err := s.identify(ctx, token)
	if c == nil || c.ClientID != client.ID {
		return err
	}
	if _, err := s.spend(context.WithoutCancel(ctx), c.ID, c.Expiry.Time()); err != nil {
		return fmt.Errorf("revoke a token: %w", err)
	}
	s.noteRevocation(ctx, client.ID, c.GrantID, "access_token")
	access.WaitForTokenCacheExpiry(s.settings.Timing)
	return nil
}
