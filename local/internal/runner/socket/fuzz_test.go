package socket

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
)

func FuzzAnOfferedTokenIsNeverTakenForNone(f *testing.F) {
	for _, seed := range []string{"", "secret", "a, b", "!", "AA=="} {
		f.Add(seed)
	}
	tokenIn := func(offers string) string {
		r := &http.Request{Header: http.Header{"Sec-Websocket-Protocol": {subprotocol, offers}}}
		return withOfferedToken(r).Header.Get("X-Control-Token")
	}
	f.Fuzz(func(t *testing.T, text string) {
		if tokenIn("other, "+tokenPrefix+text) == "" {
			t.Error("a malformed token was treated as no token")
		}
		if got := tokenIn(tokenPrefix + base64.RawURLEncoding.EncodeToString([]byte(text))); got != text && text != "" {
			t.Errorf("%q came as %q", text, got)
		}
		if got := tokenIn(text); got != "" && !strings.Contains(text, tokenPrefix) {
			t.Errorf("%q was taken for the token %q", text, got)
		}
	})
}
