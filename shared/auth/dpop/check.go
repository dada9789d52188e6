package dpop

import (
	"context"
	"crypto/hmac"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/jwks"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/origin"
	"github.com/tabwire/tabwire/shared/db/keyring"
)

const (
	// noncePeriod is how often the nonce changes.
	noncePeriod   = 5 * time.Minute
	proofBytesMax = 8 << 10
)

// Checker checks proofs. It holds no state, so any instance can check any proof.
type Checker struct {
	// BaseURL is the public URL, which proofs must name.
	BaseURL string
	// MAC derives nonces from the time.
	MAC keyring.MAC
	// MarkUsed records the id of a proof, and reports whether it is the first use on any instance. The record
	// may be dropped after until.
	MarkUsed func(ctx context.Context, id string, until time.Time) (first bool, err error)
}

// Refusal is a 401 error with the code and nonce that the client needs to try again (RFC 9449, sections 7.1
// and 9).
type Refusal struct {
	error
	// Code is OAuth's name for the error.
	Code  string
	Nonce string
}

func (r Refusal) Unwrap() error { return r.error }

// Challenge is the value of WWW-Authenticate.
func (r Refusal) Challenge() string {
	algorithms := strings.Trim(fmt.Sprint(jwks.Asymmetric), "[]")
	return fmt.Sprintf(`%s error="%s", algs="%s"`, Scheme, r.Code, algorithms)
}

// These are the values of [Refusal.Code].
const (
	codeInvalidToken = "invalid_token"
	codeInvalidProof = "invalid_dpop_proof"
	codeUseNonce     = "use_dpop_nonce"
)

func (c Checker) refuse(code, format string, args ...any) error {
	return Refusal{error: fault.Unauthorized.New(format, args...), Code: code, Nonce: c.nonceAt(time.Now())}
}

// Check refuses a request that does not prove possession of the key or certificate that its token is bound
// to. A proof is valid only once, so call Check once for each request.
func (c Checker) Check(r *http.Request, token string, bound access.Confirmation) error {
	if bound.Certificate != "" && bound.Certificate != presentedCertificate(r) {
		return access.Unauthorized()
	}
	if bound.Key == "" {
		if UsesScheme(r) {
			return access.Unauthorized() // A token that is bound to no key must not be sent as a DPoP token.
		}
		return nil
	}
	if tokenIn(r, Scheme) != token {
		return c.refuse(codeInvalidToken, "This token must be sent as Authorization: DPoP, with a proof")
	}
	_, err := c.verifyProof(r, digest([]byte(token)), bound.Key)
	return err
}

// Proven returns the certificate and the DPoP key, if any, that the sender of a token request has proved that
// it holds.
func (c Checker) Proven(r *http.Request) (proven access.Confirmation, err error) {
	proven.Certificate = presentedCertificate(r)
	if len(r.Header.Values(Scheme)) > 0 {
		proven.Key, err = c.verifyProof(r, "", "")
	}
	return proven, err
}

// presentedCertificate returns the thumbprint of the client's TLS certificate, or "". The certificate need
// not chain to an authority: the handshake has proved that the client holds its key.
func presentedCertificate(r *http.Request) string {
	if r.TLS == nil || len(r.TLS.PeerCertificates) == 0 {
		return ""
	}
	return digest(r.TLS.PeerCertificates[0].Raw)
}

// verifyProof checks the request's proof as in RFC 9449, section 4.3, and marks it as used. It returns the
// thumbprint of the proof's key. For a token request, tokenHash is empty and any key is accepted.
func (c Checker) verifyProof(r *http.Request, tokenHash, wantedKey string) (string, error) {
	p, key, ok := readProof(r.Header.Values(Scheme))
	if !ok {
		return "", c.refuse(codeInvalidProof,
			"There must be one DPoP header of at most 8 KB: a dpop+jwt with a jti, signed by the public key in its jwk")
	}
	url := c.BaseURL + r.URL.EscapedPath()
	switch {
	case p.Method != r.Method || origin.CanonicalURL(withoutQuery(p.URL)) != origin.CanonicalURL(url):
		return "", c.refuse(codeInvalidProof, "The DPoP proof's htm and htu must be %s and %.200s", r.Method, url)
	case time.Since(p.IssuedAt.Time()).Abs() > clockSkew:
		return "", c.refuse(codeInvalidProof, "The DPoP proof's iat is over 5 minutes from the server's time")
	case tokenHash != "" && p.TokenHash != tokenHash:
		return "", c.refuse(codeInvalidProof, "The DPoP proof's ath is not the hash of the token")
	case tokenHash != "" && key != wantedKey:
		return "", c.refuse(codeInvalidToken, "The token is bound to another key")
	case !c.isValidNonce(p.Nonce):
		return "", c.refuse(codeUseNonce, "The DPoP proof needs the nonce in the DPoP-Nonce header")
	}
	first, err := c.MarkUsed(r.Context(), "proof "+digest([]byte(key+" "+p.ID)), p.IssuedAt.Time().Add(clockSkew))
	if err != nil {
		return "", err
	}
	if !first {
		return "", c.refuse(codeInvalidProof, "The DPoP proof was used before")
	}
	return key, nil
}

// readProof parses the one DPoP header, and verifies its signature with the public key that it embeds.
func readProof(headers []string) (p proof, thumbprint string, ok bool) {
	if len(headers) != 1 || len(headers[0]) > proofBytesMax {
		return p, "", false
	}
	parsed, err := jwt.ParseSigned(headers[0], jwks.Asymmetric)
	if err != nil {
		return p, "", false
	}
	header := parsed.Headers[0]
	key := header.JSONWebKey
	if header.ExtraHeaders["typ"] != proofType || key == nil || !key.IsPublic() {
		return p, "", false
	}
	if err := parsed.Claims(key.Key, &p); err != nil {
		return p, "", false
	}
	thumbprint, err = thumbprintOf(key)
	return p, thumbprint, err == nil && p.ID != ""
}

func (c Checker) nonceAt(t time.Time) string {
	period := binary.BigEndian.AppendUint64(nil, uint64(t.Truncate(noncePeriod).Unix()))
	return base64.RawURLEncoding.EncodeToString(c.MAC(period))
}

// isValidNonce accepts the nonce of the current and the previous period. It also accepts that of the next
// period, which an instance whose clock is ahead may have issued.
func (c Checker) isValidNonce(nonce string) bool {
	return slices.ContainsFunc([]time.Duration{0, -noncePeriod, noncePeriod}, func(shift time.Duration) bool {
		return hmac.Equal([]byte(nonce), []byte(c.nonceAt(time.Now().Add(shift))))
	})
}
