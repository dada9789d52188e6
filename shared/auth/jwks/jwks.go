// Package jwks verifies a JWT's signature against a set of keys, and caches the key sets that other servers
// publish.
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

// Asymmetric lists the signature algorithms that we accept from others. It leaves out "none" and HMAC.
var Asymmetric = []jose.SignatureAlgorithm{
	jose.ES256, jose.ES384, jose.ES512,
	jose.RS256, jose.RS384, jose.RS512,
	jose.PS256, jose.PS384, jose.PS512,
	jose.EdDSA,
}

// Set is a set of public signing keys.
type Set []jose.JSONWebKey

// keysMax limits the size of a set, and so the number of signature checks for one token.
const keysMax = 20

// UnmarshalJSON reads a JWK set, and skips the keys that it cannot use.
func (s *Set) UnmarshalJSON(data []byte) error {
	var set struct{ Keys []json.RawMessage }
	err := json.Unmarshal(data, &set)
	for _, raw := range set.Keys {
		var key jose.JSONWebKey
		if err := key.UnmarshalJSON(raw); err != nil {
			continue
		}
		if key.IsPublic() && key.Use != "enc" && len(*s) < keysMax {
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
		idMatches := header.KeyID == "" || key.KeyID == header.KeyID
		algorithmMatches := key.Algorithm == "" || key.Algorithm == header.Algorithm
		// Claims with no destination checks only the signature.
		if idMatches && algorithmMatches && token.Claims(key.Key) == nil {
			return token.Claims(key.Key, claims)
		}
	}
	return errNoKey
}

const (
	// freshFor is how long fetched keys are used without a new fetch, and so how long a withdrawn key still
	// works.
	freshFor = 10 * time.Minute
	// staleFor is how long fetched keys are used while their server is down.
	staleFor = 24 * time.Hour
	// refetchEvery and refetchBurst limit the fetches that anyone can cause by sending made-up key ids.
	refetchEvery = 10 * time.Second
	refetchBurst = 3
)

// Remote is a cached copy of another server's keys.
type Remote struct {
	fetch   func(context.Context) (Set, error)
	limiter *rate.Limiter

	fetching singleflight.Group // Concurrent callers share one fetch.

	mu      sync.Mutex // guards the fields below
	keys    Set
	fetched time.Time
}

// NewRemote returns an empty cache, which calls fetch when a token first needs the keys.
func NewRemote(fetch func(context.Context) (Set, error)) *Remote {
	return &Remote{fetch: fetch, limiter: rate.NewLimiter(rate.Every(refetchEvery), refetchBurst)}
}

// ErrUnreachable means that a token could not be checked, because there are no usable keys.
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
	result := r.fetching.DoChan("", func() (any, error) { return nil, r.refetch(context.WithoutCancel(ctx)) })
	var fetchErr error
	select {
	case done := <-result:
		fetchErr = done.Err
	case <-ctx.Done():
		return errors.Join(ErrUnreachable, ctx.Err())
	}
	keys, fetched = r.current()
	if time.Since(fetched) > staleFor {
		return errors.Join(ErrUnreachable, fetchErr)
	}
	return keys.Verify(token, claims)
}

func (r *Remote) refetch(ctx context.Context) error {
	if !r.limiter.Allow() {
		return nil
	}
	keys, err := r.fetch(ctx)
	if err != nil {
		// The limiter refills while a fetch hangs. Charge a failure twice, so that slow failures do not run
		// back to back.
		r.limiter.Reserve()
		return fmt.Errorf("fetch keys: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keys = keys
	r.fetched = time.Now().Round(0) // Use the wall clock: the monotonic one may stop while the machine sleeps.
	return nil
}
