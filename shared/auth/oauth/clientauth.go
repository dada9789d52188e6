package oauth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/jwks"
	"github.com/tabwire/tabwire/shared/base/fault"
)

// ClientCredentials is what a client presents at the token, revocation and introspection endpoints.
type ClientCredentials struct {
	ClientID  string
	Secret    string
	Assertion string
	From      Source
}

const (
	assertionLifetimeMax = time.Hour
	clientKeySetsMax     = 100
)

// Authenticate finds the client, and checks its credentials by the method that it declared. A secret is
// accepted from the header or the body, whichever of the two the client declared.
func (s *Server) Authenticate(ctx context.Context, credentials ClientCredentials) (Client, error) {
	assertion, subject := parseAssertion(credentials.Assertion)
	client, err := s.clientOrBroker(ctx, credentials.From, cmp.Or(credentials.ClientID, subject))
	if err != nil {
		return client, err
	}
	err = s.checkCredentials(ctx, client, credentials, assertion)
	if isBadToken(err) {
		s.log.WarnContext(ctx, "client refused", "client", client.ID, "reason", err)
		return client, InvalidClient.New("The client did not prove itself by %s", client.AuthMethod)
	}
	return client, err
}

// parseAssertion returns a nil assertion if the text is malformed. The subject is not verified: it serves
// only to find the client, whose keys then verify the assertion.
func parseAssertion(text string) (assertion *jwt.JSONWebToken, subject string) {
	assertion, err := jwt.ParseSigned(text, jwks.Asymmetric)
	if err != nil {
		return nil, ""
	}
	var unverified jwt.Claims
	if err := assertion.UnsafeClaimsWithoutVerification(&unverified); err != nil {
		return nil, unverified.Subject
	}
	return assertion, unverified.Subject
}

// checkCredentials returns a [badToken] if the credentials are wrong, and another error if they could not be
// checked.
func (s *Server) checkCredentials(
	ctx context.Context, client Client, credentials ClientCredentials, assertion *jwt.JSONWebToken,
) error {
	switch client.AuthMethod {
	case authNone:
		return nil
	case authSigned:
		if credentials.Assertion == "" && slices.Contains(client.OtherMethods, authNone) {
			return nil
		}
		if assertion == nil {
			return errMalformed
		}
		return s.redeemAssertion(ctx, client, assertion, credentials.From)
	default:
		if subtle.ConstantTimeCompare(access.Hash(credentials.Secret), client.secretHash) != 1 {
			return badToken{errors.New("wrong secret")}
		}
		return nil
	}
}

// redeemAssertion verifies an assertion, and marks it as used so that it cannot be replayed.
func (s *Server) redeemAssertion(ctx context.Context, client Client, assertion *jwt.JSONWebToken, from Source) error {
	if !client.approved {
		if err := s.throttleUnapproved(ctx, "assertion", from); err != nil {
			return err
		}
	}
	claims, err := s.verifyAssertion(ctx, client, assertion)
	if errors.Is(err, jwks.ErrUnreachable) {
		return fault.Unavailable.New("The client's keys cannot be fetched just now")
	}
	if err != nil {
		return badToken{err}
	}
	id := "assertion " + hex.EncodeToString(access.Hash(client.ID+" "+claims.ID))
	first, err := s.markUsed(ctx, id, claims.Expiry.Time())
	if err != nil {
		return err
	}
	if !first {
		return badToken{errors.New("its assertion was used before")}
	}
	return nil
}

// verifyAssertion follows RFC 7523, section 3.
func (s *Server) verifyAssertion(
	ctx context.Context, client Client, assertion *jwt.JSONWebToken,
) (claims jwt.Claims, err error) {
	if len(client.Keys) > 0 {
		err = client.Keys.Verify(assertion, &claims)
	} else {
		err = s.keysAt(client.KeysURI).Verify(ctx, assertion, &claims)
	}
	if err != nil {
		return claims, err
	}
	latestExpiry := time.Now().Add(assertionLifetimeMax + jwt.DefaultLeeway)
	if claims.ID == "" || claims.Expiry == nil || claims.Expiry.Time().After(latestExpiry) {
		return claims, errors.New("its assertion needs a jti, and an exp within the hour")
	}
	issuer := s.Issuer()
	return claims, claims.Validate(jwt.Expected{
		Issuer:      client.ID,
		Subject:     client.ID,
		AnyAudience: jwt.Audience{issuer, issuer + TokenPath, issuer + RevokePath, issuer + IntrospectPath},
	})
}

// These are the endpoints at which a client authenticates.
const (
	TokenPath      = "/oauth/token"
	RevokePath     = "/oauth/revoke"
	IntrospectPath = "/oauth/introspect"
)

// keysAt returns the cached key set of a jwks_uri. The cache is emptied when it is full.
func (s *Server) keysAt(uri string) *jwks.Remote {
	s.mu.Lock()
	defer s.mu.Unlock()
	if remote := s.clientKeys[uri]; remote != nil {
		return remote
	}
	if s.clientKeys == nil || len(s.clientKeys) >= clientKeySetsMax {
		s.clientKeys = map[string]*jwks.Remote{}
	}
	remote := jwks.NewRemote(func(ctx context.Context) (keys jwks.Set, err error) {
		err = s.Documents.JSON(ctx, uri, &keys)
		return keys, err
	})
	s.clientKeys[uri] = remote
	return remote
}
