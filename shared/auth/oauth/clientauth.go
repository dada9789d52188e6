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

// Proof is how a client identifies itself at the token, revocation and introspection endpoints.
type Proof struct {
	ClientID  string
	Secret    string
	Assertion string
	From      Source
}

const (
	assertionLifetimeMax = time.Hour
	clientKeySetsMax     = 100
)

// Authenticate holds a client to the method that it declared. A secret may come in the header or the body.
func (s *Server) Authenticate(ctx context.Context, proof Proof) (Client, error) {
	var claimed jwt.Claims
	assertion, malformed := jwt.ParseSigned(proof.Assertion, jwks.Asymmetric)
	if malformed == nil {
		malformed = assertion.UnsafeClaimsWithoutVerification(&claimed) // Only to find the client, whose keys then check it.
	}
	client, err := s.provingClient(ctx, proof.From, cmp.Or(proof.ClientID, claimed.Subject))
	if err != nil {
		return client, err
	}
	var reason error
	switch {
	case client.AuthMethod == authNone:
	case client.AuthMethod != authSigned:
		if subtle.ConstantTimeCompare(access.Hash(proof.Secret), client.secretHash) != 1 {
			reason = errors.New("wrong secret")
		}
	case proof.Assertion == "" && slices.Contains(client.OtherMethods, authNone):
	case malformed != nil:
		reason = errMalformed
	default:
		if reason = s.spendAssertion(ctx, client, assertion, proof.From); reason != nil && !isBad(reason) {
			return client, reason
		}
	}
	if reason != nil {
		s.log.WarnContext(ctx, "client refused", "client", client.ID, "reason", reason)
		return client, InvalidClient.New("The client did not prove itself by %s", client.AuthMethod)
	}
	return client, nil
}

func (s *Server) spendAssertion(ctx context.Context, client Client, assertion *jwt.JSONWebToken, from Source) error {
	if !client.letIn {
		if err := s.countStranger(ctx, "assertion", from); err != nil {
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
	first, err := s.spend(ctx, id, claims.Expiry.Time())
	if err == nil && !first {
		return badToken{errors.New("its assertion was used before")}
	}
	return err
}

// verifyAssertion follows RFC 7523, section 3.
func (s *Server) verifyAssertion(ctx context.Context, client Client, assertion *jwt.JSONWebToken) (claims jwt.Claims, err error) {
	if len(client.Keys) > 0 {
		err = client.Keys.Verify(assertion, &claims)
	} else {
		err = s.keysAt(client.KeysURI).Verify(ctx, assertion, &claims)
	}
	if err != nil {
		return claims, err
	}
	if claims.ID == "" || claims.Expiry == nil || time.Until(claims.Expiry.Time()) > assertionLifetimeMax+jwt.DefaultLeeway {
		return claims, errors.New("its assertion needs a jti, and an exp within the hour")
	}
	us := s.Issuer()
	return claims, claims.Validate(jwt.Expected{
		Issuer: client.ID, Subject: client.ID, AnyAudience: jwt.Audience{us, us + TokenPath, us + RevokePath, us + IntrospectPath},
	})
}

// The endpoints at which a client proves itself.
const (
	TokenPath      = "/oauth/token"
	RevokePath     = "/oauth/revoke"
	IntrospectPath = "/oauth/introspect"
)

func (s *Server) keysAt(uri string) *jwks.Remote {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.clientKeys[uri] == nil {
		if s.clientKeys == nil || len(s.clientKeys) >= clientKeySetsMax {
			s.clientKeys = map[string]*jwks.Remote{}
		}
		s.clientKeys[uri] = jwks.NewRemote(func(ctx context.Context) (keys jwks.Set, err error) {
			err = s.Documents.JSON(ctx, uri, &keys)
			return keys, err
		})
	}
	return s.clientKeys[uri]
}
