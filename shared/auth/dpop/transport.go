package dpop

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// Transport proves with each request that the sender holds the key.
func Transport(key wire.HolderKey) (http.RoundTripper, error) {
	switch key.Binding {
	case "", wire.BindBearer:
		return http.DefaultTransport, nil
	case wire.BindDPoP:
		return newProver(key)
	case wire.BindMTLS:
		return newPresenter(key)
	}
	return nil, fmt.Errorf("unknown binding %q", key.Binding)
}

func newPresenter(key wire.HolderKey) (http.RoundTripper, error) {
	pair, err := certificateOf(key)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{
		// Whichever authorities the server names, since a session's certificate has none.
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil },
	}
	return transport, nil
}

// prover signs a DPoP proof for each request.
type prover struct {
	signer jose.Signer

	mu     sync.Mutex
	nonces map[string]string // the latest of each host; guarded by mu
}

func newProver(key wire.HolderKey) (http.RoundTripper, error) {
	private, err := signingKey(key)
	if err != nil {
		return nil, err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: private}, (&jose.SignerOptions{EmbedJWK: true}).WithType(proofType))
	return &prover{signer: signer, nonces: map[string]string{}}, err
}

// RoundTrip tries once more after a refusal that brings a new nonce. It does not
// look for use_dpop_nonce, because API Gateway renames the header that says so.
func (p *prover) RoundTrip(r *http.Request) (*http.Response, error) {
	p.mu.Lock()
	sent := p.nonces[r.URL.Host]
	p.mu.Unlock()
	response, err := p.send(r.Clone(r.Context()), sent)
	if err != nil {
		return nil, err
	}
	nonce := response.Header.Get(NonceHeader)
	refused := response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusBadRequest
	repeatable := r.GetBody != nil || r.Body == nil || r.Body == http.NoBody
	if !refused || !repeatable || nonce == "" || nonce == sent {
		return response, nil
	}
	_ = response.Body.Close()
	again := r.Clone(r.Context())
	if r.GetBody != nil {
		if again.Body, err = r.GetBody(); err != nil {
			return nil, err
		}
	}
	return p.send(again, nonce)
}

// send changes the request.
func (p *prover) send(r *http.Request, nonce string) (*http.Response, error) {
	claims := proof{
		ID: rand.Text(), Method: cmp.Or(r.Method, http.MethodGet), URL: r.URL.Scheme + "://" + r.URL.Host + r.URL.EscapedPath(),
		IssuedAt: jwt.NewNumericDate(time.Now()), Nonce: nonce,
	}
	if token := cmp.Or(tokenIn(r, "Bearer"), tokenIn(r, Scheme)); token != "" {
		claims.TokenHash = digest([]byte(token))
		r.Header.Set("Authorization", Scheme+" "+token)
	}
	signed, err := jwt.Signed(p.signer).Claims(claims).Serialize()
	if err != nil {
		return nil, err
	}
	r.Header.Set(Scheme, signed)
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && response.Header.Get(NonceHeader) != "" {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.nonces[r.URL.Host] = response.Header.Get(NonceHeader)
	}
	return response, err
}
