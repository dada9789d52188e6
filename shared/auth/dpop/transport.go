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

// Transport returns a transport that proves possession of the key with each request.
func Transport(key wire.HolderKey) (http.RoundTripper, error) {
	switch key.Binding {
	case "", wire.BindBearer:
		return http.DefaultTransport, nil
	case wire.BindDPoP:
		return newDPoPTransport(key)
	case wire.BindMTLS:
		return newMTLSTransport(key)
	}
	return nil, fmt.Errorf("unknown binding %q", key.Binding)
}

func newMTLSTransport(key wire.HolderKey) (http.RoundTripper, error) {
	pair, err := certificateOf(key)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{
		// Present the certificate whichever authorities the server asks for, since a generated one is
		// self-signed.
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil },
	}
	return transport, nil
}

// dpopTransport signs a DPoP proof for each request.
type dpopTransport struct {
	signer jose.Signer

	mu     sync.Mutex        // guards nonces
	nonces map[string]string // The latest nonce from each host.
}

func newDPoPTransport(key wire.HolderKey) (http.RoundTripper, error) {
	private, err := signingKey(key)
	if err != nil {
		return nil, err
	}
	options := (&jose.SignerOptions{EmbedJWK: true}).WithType(proofType)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: private}, options)
	if err != nil {
		return nil, err
	}
	return &dpopTransport{signer: signer, nonces: map[string]string{}}, nil
}

// RoundTrip tries once more after a refusal that brings a new nonce. It does not
// look for use_dpop_nonce, because API Gateway renames the header that says so.
func (p *dpopTransport) RoundTrip(r *http.Request) (*http.Response, error) {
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

// send adds a proof to r, which must be a clone, and sends it. It remembers any nonce in the reply.
func (p *dpopTransport) send(r *http.Request, nonce string) (*http.Response, error) {
	claims := proof{
		ID:       rand.Text(),
		Method:   cmp.Or(r.Method, http.MethodGet),
		URL:      r.URL.Scheme + "://" + r.URL.Host + r.URL.EscapedPath(),
		IssuedAt: jwt.NewNumericDate(time.Now()),
		Nonce:    nonce,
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
	if err != nil {
		return nil, err
	}
	if next := response.Header.Get(NonceHeader); next != "" {
		p.mu.Lock()
		p.nonces[r.URL.Host] = next
		p.mu.Unlock()
	}
	return response, nil
}
