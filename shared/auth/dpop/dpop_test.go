package dpop

import (
	"context"
	"crypto/ecdsa"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

func newProofKey() wire.HolderKey { return must(NewKey(config.Broker{Binding: wire.BindDPoP})) }

func newChecker(baseURL string) Checker {
	spent := map[string]time.Time{}
	return Checker{BaseURL: baseURL, MAC: func(data []byte) []byte { return data },
		MarkUsed: func(_ context.Context, id string, until time.Time) (bool, error) {
			first := time.Now().After(spent[id])
			spent[id] = until
			return first, nil
		}}
}

// draft is a good request until a test spoils it.
type draft struct {
	proof
	key          any
	embedded     any
	algorithm    jose.SignatureAlgorithm
	kind, scheme string
	copies       int
}

func newDraft(c Checker, key *ecdsa.PrivateKey) draft {
	p := proof{
		rand.Text(), "POST", c.BaseURL + "/mcp", jwt.NewNumericDate(time.Now()), digest([]byte("token")),
		c.nonceAt(time.Now()),
	}
	return draft{p, key, jose.JSONWebKey{Key: key.Public()}, jose.ES256, "dpop+jwt", "DPoP", 1}
}

func (d draft) request() *http.Request {
	options := new(jose.SignerOptions).WithHeader("typ", d.kind).WithHeader("jwk", d.embedded)
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: d.algorithm, Key: d.key}, options))
	r := httptest.NewRequest("POST", "http://behind.example/mcp?a=b", nil)
	r.Header.Set("Authorization", d.scheme+" token")
	r.Header["Dpop"] = slices.Repeat([]string{must(jwt.Signed(signer).Claims(d.proof).Serialize())}, d.copies)
	return r
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[Refusal](err); ok && fault.Unauthorized.Is(err) {
		return refusal.Code
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func TestProofs(t *testing.T) {
	holder, other := newProofKey(), must(signingKey(newProofKey()))
	key, bound := must(signingKey(holder)), must(ConfirmationOf(holder))
	c := newChecker("https://public.example/stage")
	for name, test := range map[string]struct {
		spoil func(*draft)
		want  string
	}{
		"good": {func(*draft) {}, ""},
		"respelled URL": {
			func(d *draft) { d.URL, d.scheme = "HTTPS://Public.example:443/stage/mcp?x#y", "dpop" }, "",
		},
		"as a bearer token": {func(d *draft) { d.scheme = "Bearer" }, codeInvalidToken},
		"another key":       {func(d *draft) { *d = newDraft(c, other) }, codeInvalidToken},
		"no proof":          {func(d *draft) { d.copies = 0 }, codeInvalidProof},
		"two proofs":        {func(d *draft) { d.copies = 2 }, codeInvalidProof},
		"another type":      {func(d *draft) { d.kind = "JWT" }, codeInvalidProof},
		"another signer":    {func(d *draft) { d.key = other }, codeInvalidProof},
		"a private jwk":     {func(d *draft) { d.embedded = jose.JSONWebKey{Key: key} }, codeInvalidProof},
		"no jwk":            {func(d *draft) { d.embedded = nil }, codeInvalidProof},
		"a shared secret":   {func(d *draft) { d.algorithm, d.key = jose.HS256, make([]byte, 32) }, codeInvalidProof},
		"no jti":            {func(d *draft) { d.ID = "" }, codeInvalidProof},
		"too large":         {func(d *draft) { d.ID = strings.Repeat("x", proofBytesMax) }, codeInvalidProof},
		"another method":    {func(d *draft) { d.Method = "GET" }, codeInvalidProof},
		"another path":      {func(d *draft) { d.URL += "/x" }, codeInvalidProof},
		"the Host header":   {func(d *draft) { d.URL = "http://behind.example/mcp" }, codeInvalidProof},
		"no iat":            {func(d *draft) { d.IssuedAt = nil }, codeInvalidProof},
		"old":               {func(d *draft) { *d.IssuedAt -= 360 }, codeInvalidProof},
		"early":             {func(d *draft) { *d.IssuedAt += 360 }, codeInvalidProof},
		"no ath":            {func(d *draft) { d.TokenHash = "" }, codeInvalidProof},
		"another token":     {func(d *draft) { d.TokenHash = digest([]byte("other")) }, codeInvalidProof},
		"no nonce":          {func(d *draft) { d.Nonce = "" }, codeUseNonce},
		"an old nonce":      {func(d *draft) { d.Nonce = c.nonceAt(time.Now().Add(-2 * noncePeriod)) }, codeUseNonce},
	} {
		d := newDraft(c, key)
		test.spoil(&d)
		if got := codeOf(c.Check(d.request(), "token", bound)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
	if err := c.Check(newDraft(c, key).request(), "token", access.Confirmation{}); !fault.Unauthorized.Is(err) {
		t.Errorf("an unbound token passed as bound: %v", err)
	}
}

func TestAProofNeverWorksTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		holder, c := newProofKey(), newChecker("https://public.example")
		d := newDraft(c, must(signingKey(holder)))
		*d.IssuedAt += 240 // So that it is still recent when a proof of now would not be.
		for minute := range 15 {
			if err := c.Check(d.request(), "token", must(ConfirmationOf(holder))); (err == nil) != (minute == 0) {
				t.Errorf("after %d minutes: %v", minute, err)
			}
			time.Sleep(time.Minute)
		}
	})
}

func TestTransportLearnsNoncesAndRetriesOnce(t *testing.T) {
	holder := newProofKey()
	var c Checker
	var bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		bodies = append(bodies, string(must(io.ReadAll(r.Body))))
		refusal, refused := errors.AsType[Refusal](c.Check(r, "token", must(ConfirmationOf(holder))))
		if r.URL.Path == "/fickle" {
			refusal.Nonce, refused = rand.Text(), true
		}
		if refused { // With no WWW-Authenticate, as on Lambda.
			w.Header().Set(NonceHeader, refusal.Nonce)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	c = newChecker(server.URL)
	transport := must(Transport(holder))
	for _, step := range []struct {
		path             string
		status, requests int
	}{{"/mcp", 200, 2}, {"/mcp?again", 200, 1}, {"/fickle", 401, 2}, {"/mcp", 200, 2}} {
		bodies = nil
		r := must(http.NewRequest("POST", server.URL+step.path, strings.NewReader("body")))
		r.Header.Set("Authorization", "Bearer token")
		response, err := transport.RoundTrip(r)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != step.status ||
			!slices.Equal(bodies, slices.Repeat([]string{"body"}, step.requests)) || len(r.Header) != 1 {
			t.Errorf("%s: status %d after %q, and the caller's headers are %v", step.path, response.StatusCode, bodies,
				r.Header)
		}
	}
}

func TestUnusableKeysAreErrors(t *testing.T) {
	missing := must(NewKey(config.Broker{Binding: wire.BindMTLS, TLSCert: "missing.pem", TLSKey: "missing.key"}))
	for _, key := range []wire.HolderKey{
		missing, {Binding: wire.BindDPoP, Key: "junk"}, {Binding: wire.BindMTLS}, {Binding: "other"},
	} {
		if _, err := Transport(key); err == nil {
			t.Errorf("%+v gave a transport", key)
		}
	}
}
