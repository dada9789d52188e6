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
	// MAC makes nonces.
	MAC keyring.MAC
	// Spend reports whether no instance has seen the id. It may forget the id at a time.
	Spend func(ctx context.Context, id string, until time.Time) (first bool, err error)
}

// Refusal is a 401 that tells a client how to do better (RFC 9449, sections 7.1 and 9).
type Refusal struct {
	error
	// Code is OAuth's name for the error.
	Code  string
	Nonce string
}

func (r Refusal) Unwrap() error { return r.error }

// Challenge is the value of WWW-Authenticate.
func (r Refusal) Challenge() string {
	return fmt.Sprintf(`%s error="%s", algs="%s"`, Scheme, r.Code, strings.Trim(fmt.Sprint(jwks.Asymmetric), "[]"))
}

// The values of [Refusal.Code].
const (
	badToken = "invalid_token"
	badProof = "invalid_dpop_proof"
	badNonce = "use_dpop_nonce"
)

func (c Checker) refuse(code, why string) error {
	return Refusal{fault.Unauthorized.New("%s", why), code, c.nonceAt(time.Now())}
}

// Check refuses a request that does not prove what its token is bound to. It
// spends the proof, so it is called once for a request.
func (c Checker) Check(r *http.Request, token string, bound access.Confirmation) error {
	switch {
	case bound.Certificate != "" && bound.Certificate != presentedCertificate(r):
		return access.Unauthorized()
	case bound.Key == "" && Claimed(r):
		return access.Unauthorized()
	case bound.Key == "":
		return nil
	case tokenIn(r, Scheme) != token:
		return c.refuse(badToken, "This token must be sent as Authorization: DPoP, with a proof")
	}
	_, err := c.spendProof(r, digest([]byte(token)), bound.Key)
	return err
}

// Shown is all that a request for a token proves that its sender holds.
func (c Checker) Shown(r *http.Request) (shown access.Confirmation, err error) {
	shown.Certificate = presentedCertificate(r)
	if len(r.Header.Values(Scheme)) > 0 {
		shown.Key, err = c.spendProof(r, "", "")
	}
	return shown, err
}

// presentedCertificate needs no authority: the handshake has proved that the client holds the key.
func presentedCertificate(r *http.Request) string {
	if r.TLS == nil || len(r.TLS.PeerCertificates) == 0 {
		return ""
	}
	return digest(r.TLS.PeerCertificates[0].Raw)
}

// spendProof follows RFC 9449, section 4.3, and returns the thumbprint of the proof's key. With no token, any key will do.
func (c Checker) spendProof(r *http.Request, tokenHash, wantedKey string) (string, error) {
	p, key, ok := readProof(r.Header.Values(Scheme))
	url := c.BaseURL + r.URL.EscapedPath()
	switch {
	case !ok:
		return "", c.refuse(badProof, "There must be one DPoP header of at most 8 KB: a dpop+jwt with a jti, signed by the public key in its jwk")
	case p.Method != r.Method || origin.CanonicalURL(withoutQuery(p.URL)) != origin.CanonicalURL(url):
		return "", c.refuse(badProof, fmt.Sprintf("The DPoP proof's htm and htu must be %s and %.200s", r.Method, url))
	case time.Since(p.IssuedAt.Time()).Abs() > skew:
		return "", c.refuse(badProof, "The DPoP proof's iat is over 5 minutes from the server's time")
	case tokenHash != "" && p.TokenHash != tokenHash:
		return "", c.refuse(badProof, "The DPoP proof's ath is not the hash of the token")
	case tokenHash != "" && key != wantedKey:
		return "", c.refuse(badToken, "The token is bound to another key")
	case !c.isRecent(p.Nonce):
		return "", c.refuse(badNonce, "The DPoP proof needs the nonce in the DPoP-Nonce header")
	}
	first, err := c.Spend(r.Context(), "proof "+digest([]byte(key+" "+p.ID)), p.IssuedAt.Time().Add(skew))
	if err == nil && !first {
		err = c.refuse(badProof, "The DPoP proof was used before")
	}
	return key, err
}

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
	if header.ExtraHeaders["typ"] != proofType || key == nil || !key.IsPublic() || parsed.Claims(key.Key, &p) != nil {
		return p, "", false
	}
	thumbprint, err = thumbprintOf(key)
	return p, thumbprint, err == nil && p.ID != ""
}

func (c Checker) nonceAt(t time.Time) string {
	period := binary.BigEndian.AppendUint64(nil, uint64(t.Truncate(noncePeriod).Unix()))
	return base64.RawURLEncoding.EncodeToString(c.MAC(period))
}

// isRecent allows the next period too, for an instance whose clock is ahead.
func (c Checker) isRecent(nonce string) bool {
	return slices.ContainsFunc([]time.Duration{0, -noncePeriod, noncePeriod}, func(shift time.Duration) bool {
		return hmac.Equal([]byte(nonce), []byte(c.nonceAt(time.Now().Add(shift))))
	})
}
