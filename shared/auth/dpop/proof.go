package dpop

import (
	"net/http"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
)

const (
	// Scheme is the type of a token that needs proofs, its scheme in Authorization, and the header of a proof.
	Scheme = "DPoP"
	// NonceHeader brings what the next proof must repeat.
	NonceHeader = "DPoP-Nonce"

	proofType = "dpop+jwt"
	// skew is how far another machine's clock may be from ours.
	skew = 5 * time.Minute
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

// tokenIn is "" unless the request is authorized in that scheme.
func tokenIn(r *http.Request, scheme string) string {
	if given, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(given, scheme) {
		return strings.TrimSpace(token)
	}
	return ""
}

// Claimed reports whether a request says that its token comes with a proof.
func Claimed(r *http.Request) bool { return tokenIn(r, Scheme) != "" }

func withoutQuery(url string) string {
	if i := strings.IndexAny(url, "?#"); i >= 0 {
		return url[:i]
	}
	return url
}
