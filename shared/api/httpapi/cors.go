package httpapi

import (
	"net/http"

	"github.com/rs/cors"

	"github.com/tabwire/tabwire/shared/base/logging"
)

// corsHeaders echoes any origin, because the origin has been checked by then.
var corsHeaders = cors.New(cors.Options{
	AllowOriginFunc: func(string) bool { return true },
	AllowedMethods:  []string{"GET", "HEAD", "PUT", "PATCH", "POST", "DELETE"},
	AllowedHeaders:  []string{"*"},
	ExposedHeaders: []string{
		"Retry-After", "WWW-Authenticate", "Mcp-Session-Id", "DPoP-Nonce",
		"Tabwire-Wake", "Tabwire-Client-Id", logging.RequestIDHeader,
	},
	MaxAge: 2 * 60 * 60, // This is the most that Chromium honours.
})

// applyCORS refuses an origin that is not allowed, and answers a preflight.
func (x *Exchange) applyCORS(anyOrigin bool) (preflight bool, err error) {
	r, header := x.Request, x.Writer.Header()
	fromPage := r.Header.Get("Origin") != ""
	if !anyOrigin {
		if err := x.api.origins.CheckOrigin(r); err != nil {
			return false, err
		}
	}
	if fromPage || r.Header.Get("Access-Control-Request-Private-Network") == "true" {
		header.Set("Access-Control-Allow-Private-Network", "true")
	}
	if fromPage {
		corsHeaders.HandlerFunc(x.Writer, r) // This writes the status of a preflight.
	}
	preflight = fromPage && r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
	if anyOrigin && !preflight {
		header.Set("Access-Control-Allow-Origin", "*")
	}
	return preflight, nil
}
