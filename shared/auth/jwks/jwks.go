// Package jwks owns checking a JWT's signature against a set of keys, and
// keeping a copy of a set that another server publishes.
package jwks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

// Asymmetric is the algorithms that others may sign with. It has no "none" and no HMAC.
var Asymmetric = []jose.SignatureAlgorithm{jose.ES256, jose.ES384, jose.ES512, jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.EdDSA}

// Set is public keys for signatures.
type Set []jose.JSONWebKey

// keysMax bounds the signatures tried for one token.
const keysMax = 20

// UnmarshalJSON reads a JWK set, passing over the keys that it cannot use.
func (s *Set) UnmarshalJSON(data []byte) error {
	var set struct{ Keys []json.RawMessage }
	err := json.Unmarshal(data, &set)
	for _, raw := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" && len(*s) < keysMax {
			*s = append(*s, key)
		}
	}
	return err
}

// MarshalJSON writes a JWK set.
func (s Set) MarshalJSON() ([]byte, error) {
	return json.Marshal(jose.JSONWebKeySet{Keys: append([]jose.JSONWebKey{}, s...)})
}

var errNoKey = errors.New("no known key made the signature")

// Verify fills in the claims if one of the keys signed the token.
func (s Set) Verify(token *jwt.JSONWebToken, claims any) error {
	header := token.Headers[0]
	for _, key := range s {
		fits := (header.KeyID == "" || key.KeyID == header.KeyID) && (key.Algorithm == "" || key.Algorithm == header.Algorithm)
		if fits && token.Claims(key.Key) == nil {
			return token.Claims(key.Key, claims)
		}
	}
	return errNoKey
}

const (
	// freshFor is how long a key that has been withdrawn may still be believed; staleFor the same while its server is down.
	freshFor = 10 * time.Minute
	staleFor = 24 * time.Hour
	// A stranger's made-up key ids cause a fetch this often at most, after a first few.
	refetchEvery = 10 * time.Second
	refetchBurst = 3
)

// Remote is a copy of another server's keys.
type Remote struct {
	fetch   func(context.Context) (Set, error)
	allowed *rate.Limiter

	fetching singleflight.Group // so that all who need a fetch at once share it

	mu      sync.Mutex // guards the fields below
	keys    Set
	fetched time.Time
}

// NewRemote fetches nothing until a token needs it.
func NewRemote(fetch func(context.Context) (Set, error)) *Remote {
	return &Remote{fetch: fetch, allowed: rate.NewLimiter(rate.Every(refetchEvery), refetchBurst)}
}

// ErrUnreachable means that there are no keys to judge a token by.
var ErrUnreachable = errors.New("the keys cannot be fetched")

func (r *Remote) current() (Set, time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keys, r.fetched
}

// Verify is [Set.Verify], fetching the keys again if they are old or none of them fits.
func (r *Remote) Verify(ctx context.Context, token *jwt.JSONWebToken, claims any) error {
	keys, fetched := r.current()
	if err := keys.Verify(token, claims); !errors.Is(err, errNoKey) && time.Since(fetched) < freshFor {
		return err
	}
	var failure error
	select {
	case done := <-r.fetching.DoChan("", func() (any, error) { return nil, r.refetch(context.WithoutCancel(ctx)) }):
		failure = done.Err
	case <-ctx.Done():
		return errors.Join(ErrUnreachable, ctx.Err())
	}
	if keys, fetched = r.current(); time.Since(fetched) > staleFor {
		return errors.Join(ErrUnreachable, failure)
	}
	return keys.Verify(token, claims)
}

func (r *Remote) refetch(ctx context.Context) error {
	if !r.allowed.Allow() {
		return nil
	}
	keys, err := r.fetch(ctx)
	if err != nil {
		r.allowed.Reserve() // A fetch that hung has earned the next one while it waited.
		return fmt.Errorf("fetch keys: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keys, r.fetched = keys, time.Now().Round(0)
	return nil
}
