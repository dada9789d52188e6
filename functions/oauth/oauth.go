// Package oauth serves the OAuth 2.1 authorization server: its metadata, the
// login page, the console's login, the endpoints that clients call, and the
// owner's view of grants.
package oauth

import (
	"net/http"
	"net/netip"
	"strings"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/origin"
	"github.com/tabwire/tabwire/shared/base/wire"
)

type function struct{ *bridge.Bridge }

// Handler serves the function's routes.
func Handler(b *bridge.Bridge) http.Handler {
	f := function{b}
	handlers := httpapi.Handlers{
		"GET /.well-known/oauth-authorization-server":     f.serverMetadata,
		"GET /.well-known/oauth-authorization-server/mcp": f.serverMetadata,
		"GET /oauth/jwks.json":                            f.keys,
		"GET /oauth/authorize":                            f.page(f.showForm),
		"POST /oauth/authorize":                           f.page(f.decide),
		"POST /oauth/register":                            endpoint(f.register),
		"POST /oauth/token":                               endpoint(f.token),
		"POST /oauth/revoke":                              endpoint(f.revoke),
		"POST /oauth/introspect":                          endpoint(f.introspect),
		routes.ConsoleLogin:                               httpapi.Replying(f.consoleLogin),
		"POST /api/oauth/console-links":                   httpapi.Replying(f.newConsoleLink),
		"GET /api/oauth/grants":                           httpapi.Replying(f.listGrants),
		"DELETE /api/oauth/grants/{id}":                   httpapi.Replying(f.revokeGrant),
		"PUT /api/oauth/password":                         httpapi.Replying(f.setPassword),
		"POST /api/oauth/keys/rotate":                     httpapi.Replying(f.rotateKey),
	}
	if b.Config.OAuthMode == config.OAuthOutside {
		for pattern := range handlers {
			handlers[pattern] = func(*httpapi.Exchange) error {
				return fault.NotFound.New("This server issues no tokens: they come from %s (TABWIRE_OAUTH_MODE)", b.OAuth.Issuer())
			}
		}
	}
	handlers["GET /.well-known/oauth-protected-resource"] = f.resourceMetadata(access.AudienceGateway)
	handlers["GET /.well-known/oauth-protected-resource/mcp"] = f.resourceMetadata(access.AudienceGateway)
	handlers["GET /.well-known/oauth-protected-resource/api"] = f.resourceMetadata(access.AudienceAPI)
	return b.API.Function(routes.OAuth, handlers)
}

// sourceOf believes a forwarding header only when told to, and then only the entry that our own proxy added.
func (f function) sourceOf(x *httpapi.Exchange) oauth.Source {
	from := oauth.Source{Address: origin.Hostname(x.Request.RemoteAddr)}
	hops := strings.Split(strings.Join(x.Request.Header.Values("X-Forwarded-For"), ","), ",")
	if last, err := netip.ParseAddr(strings.TrimSpace(hops[len(hops)-1])); err == nil && f.Config.TrustProxy {
		from.Address = last.WithZone("").String()
	}
	// Any site can make the owner's own browser send these requests.
	if x.Request.Header.Get("Origin") != "" || isEmbedded(x.Request) {
		from.Group = "pages"
	}
	return from
}

func isEmbedded(r *http.Request) bool {
	destination := r.Header.Get("Sec-Fetch-Dest")
	return destination != "" && destination != "document"
}

func (f function) listGrants(x *httpapi.Exchange) (wire.GrantList, error) {
	grants, err := f.OAuth.Grants(x.Context())
	return wire.GrantList{Grants: grants}, err
}

func (f function) revokeGrant(x *httpapi.Exchange) (wire.Revocation, error) {
	return wire.Revocation{Revoked: x.ID()}, f.OAuth.RevokeGrant(x.Context(), x.ID())
}

func (f function) setPassword(x *httpapi.Exchange) (struct{}, error) {
	var body wire.Password
	err := x.Decode(&body)
	x.Audit.ArgumentsHash = "" // It would be a far quicker hash of the password than argon2id.
	if err == nil {
		err = f.OAuth.SetPassword(x.Context(), body.Password)
	}
	return struct{}{}, err
}

func (f function) rotateKey(x *httpapi.Exchange) (wire.SigningKey, error) {
	id, err := f.OAuth.RotateKey(x.Context())
	return wire.SigningKey{KeyID: id}, err
}
