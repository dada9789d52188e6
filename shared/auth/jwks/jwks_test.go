package jwks

import (
	"context"
	"crypto/ed25519"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

func TestServerThatHangsCostsOneFetchAndOldKeysGoOnForADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		public, private, _ := ed25519.GenerateKey(nil)
		signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: private}, nil)
		signed, _ := jwt.Signed(signer).Claims(jwt.Claims{Subject: "someone"}).Serialize()
		token, _ := jwt.ParseSigned(signed, Asymmetric)

		const hang = 10 * time.Second
		var fetches atomic.Int64
		remote := NewRemote(func(context.Context) (Set, error) {
			if fetches.Add(1) == 1 {
				return Set{{Key: public}}, nil
			}
			time.Sleep(hang) // Fake time.
			return nil, errors.New("timed out")
		})
		verify := func() error { return remote.Verify(t.Context(), token, &jwt.Claims{}) }
		if err := verify(); err != nil {
			t.Fatal(err)
		}

		time.Sleep(freshFor)
		start := time.Now()
		var callers sync.WaitGroup
		for range 5 {
			callers.Go(func() {
				if err := verify(); err != nil {
					t.Errorf("an old key was not used: %v", err)
				}
			})
		}
		if callers.Wait(); time.Since(start) != hang || fetches.Load() != 2 {
			t.Errorf("five callers took %s, with %d fetches in all", time.Since(start), fetches.Load())
		}

		time.Sleep(staleFor)
		if err := verify(); !errors.Is(err, ErrUnreachable) {
			t.Errorf("a day later: %v", err)
		}
	})
}
