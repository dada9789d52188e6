package dpop

import (
	"net/http"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
)

const (
	// Scheme is the token type of a DPoP-bound token, its scheme in the Authorization header, and the name
	// of the header that carries a proof.
	Scheme = "DPoP"
	// NonceHeader is the reply header with the nonce that the client's next proof must include.
	NonceHeader = "DPoP-Nonce"

	proofType = "dpop+jwt"
	// clockSkew is how far another machine's clock may be from ours.
	clockSkew = 5 * time.Minute
)

// proof is the claims of RFC 9449, section 4.2.
type proof struct {
	ID        string           `json:"jti"`
	Method    string           `json:"htm"`
	URL       string           `json:"htu"`
	IssuedAt  *jwt.NumericDate `json:"iat"`
	TokenHash string           `json:"ath,omitempty"`
	Nonce     string           `json:"nonce,omitempty"`
}

// tokenIn returns the token in the Authorization header, or "" if the header has another scheme.
func tokenIn(r *http.Request, scheme string) string {
	if given, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(given, scheme) {
		return strings.TrimSpace(token)
	}
	return ""
}

// UsesScheme reports whether a request sends its token with the DPoP scheme.
func UsesScheme(r *http.Request) bool { return tokenIn(r, Scheme) != "" }

func withoutQuery(url string) string {
	if i := strings.IndexAny(url, "?#"); i >= 0 {
		return url[:i]
	}
	return url
}
