package login

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/tabwire/tabwire/shared/base/origin"
)

// metadata holds the fields of the authorization server's metadata (RFC 8414) that the CLI uses.
type metadata struct {
	Issuer                string `json:"issuer"`
	AuthorizationEndpoint string `json:"authorization_endpoint"`
	TokenEndpoint         string `json:"token_endpoint"`
	RevocationEndpoint    string `json:"revocation_endpoint"`
}

// discover fetches the server's metadata. It refuses a setup that would send the password or a token unencrypted,
// or to another server.
func (a *Account) discover(ctx context.Context) (metadata, error) {
	var m metadata
	server, err := url.Parse(a.issuer)
	if err != nil {
		return m, err
	}
	if server.Scheme != "https" && !origin.IsLoopback(origin.Hostname(server.Host)) {
		return m, fmt.Errorf("%s would carry the password unencrypted: "+
			"use https, since plain http is for loopback only", a.issuer)
	}
	err = a.request(ctx, a.issuer+"/.well-known/oauth-authorization-server", nil, &m)
	if _, refused := errors.AsType[*oauthError](err); refused {
		return m, a.whyNoLogin(ctx, err)
	}
	if err != nil {
		return m, err
	}
	if m.Issuer != a.issuer {
		return m, fmt.Errorf("the server's public URL is %q, not %s: "+
			"log in at that address, or correct the server's --public-url", m.Issuer, a.issuer)
	}
	for _, endpoint := range []string{m.AuthorizationEndpoint, m.TokenEndpoint, m.RevocationEndpoint} {
		if u, err := url.Parse(endpoint); err != nil || u.Scheme != server.Scheme || u.Host != server.Host {
			return m, fmt.Errorf("%s names the endpoint %q, which is not at its own origin", a.issuer, endpoint)
		}
	}
	return m, nil
}

// whyNoLogin explains missing metadata: either the server trusts an outside issuer, or the address is wrong.
func (a *Account) whyNoLogin(ctx context.Context, cause error) error {
	var resource struct {
		Issuers []string `json:"authorization_servers"`
	}
	err := a.request(ctx, a.issuer+"/.well-known/oauth-protected-resource", nil, &resource)
	if err == nil && len(resource.Issuers) > 0 && resource.Issuers[0] != a.issuer {
		return fmt.Errorf("%s has no login of its own, since it trusts the outside issuer %s: "+
			"set TABWIRE_CONTROL_TOKEN instead", a.issuer, resource.Issuers[0])
	}
	return fmt.Errorf("%s offers no login, so check that it is the server's public URL, without /mcp: %w",
		a.issuer, cause)
}
