package oauth

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"

	"github.com/go-jose/go-jose/v4"

	"github.com/tabwire/tabwire/shared/auth/jwks"
	"github.com/tabwire/tabwire/shared/auth/oauth/internal/store"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// currentKey makes the first key when it is needed. Of several made at once, the database keeps one.
func (s *Server) currentKey(ctx context.Context) (key jose.JSONWebKey, err error) {
	sealed, err := s.store.CurrentKey(ctx)
	if postgres.NoRows(err) {
		if err = s.addKey(ctx, s.store); err == nil {
			sealed, err = s.store.CurrentKey(ctx)
		}
	}
	if err != nil {
		return key, fmt.Errorf("read the signing key: %w", err)
	}
	private, err := s.keyring.Unseal(sealed)
	if err == nil {
		err = key.UnmarshalJSON([]byte(private))
	}
	return key, err
}

func (s *Server) addKey(ctx context.Context, q *store.Queries) error {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	key := jose.JSONWebKey{Key: private, KeyID: wire.NewID(), Algorithm: string(jose.ES256), Use: "sig"}
	sealed, err := s.keyring.Seal(string(wire.Encode(key)))
	if err != nil {
		return err
	}
	return q.AddKey(ctx, store.AddKeyParams{ID: key.KeyID, Public: wire.Encode(key.Public()), Sealed: sealed})
}

func (s *Server) signer(ctx context.Context) (jose.Signer, error) {
	key, err := s.currentKey(ctx)
	if err != nil {
		return nil, err
	}
	return jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, new(jose.SignerOptions).WithType("at+jwt"))
}

// RotateKey returns the id of a new signing key. The old one is published until its tokens have expired.
func (s *Server) RotateKey(ctx context.Context) (string, error) {
	err := s.db.InTx(ctx, func(tx postgres.Querier) error {
		if err := store.New(tx).RetireKey(ctx); err != nil {
			return err
		}
		return s.addKey(ctx, store.New(tx))
	})
	if err != nil {
		return "", fmt.Errorf("rotate the signing key: %w", err)
	}
	key, err := s.currentKey(ctx)
	return key.KeyID, err
}

// PublicKeys returns the keys of every token that may be live, newest first. There is always one.
func (s *Server) PublicKeys(ctx context.Context) (jwks.Set, error) {
	rows, err := s.store.PublicKeys(ctx)
	if err == nil && len(rows) == 0 {
		key, err := s.currentKey(ctx)
		return jwks.Set{key.Public()}, err
	}
	keys := make(jwks.Set, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		err = keys[i].UnmarshalJSON(rows[i])
	}
	return keys, err
}
