package outbound

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// Discover fetches an issuer's metadata from the RFC 8414 address. If that fails, or usable rejects the
// result, it tries the OpenID Connect address.
func Discover[Metadata any](
	ctx context.Context, f Fetcher, issuer string, usable func(Metadata) bool,
) (Metadata, error) {
	u, err := url.Parse(strings.TrimSuffix(issuer, "/"))
	if err != nil {
		var zero Metadata
		return zero, err
	}
	oauthURL := u.Scheme + "://" + u.Host + "/.well-known/oauth-authorization-server" + u.Path
	m, oauthErr := metadataAt[Metadata](ctx, f, issuer, oauthURL)
	if oauthErr == nil && usable(m) {
		return m, nil
	}
	m, openIDErr := metadataAt[Metadata](ctx, f, issuer, u.String()+"/.well-known/openid-configuration")
	if openIDErr != nil && errors.Is(oauthErr, errOtherIssuer) {
		return m, oauthErr // A mismatched issuer is a more useful message than a 404.
	}
	return m, openIDErr
}

var errOtherIssuer = errors.New("the metadata is another issuer's")

// metadataAt fetches one metadata document, and checks that it names the expected issuer.
func metadataAt[Metadata any](ctx context.Context, f Fetcher, issuer, url string) (m Metadata, err error) {
	var document json.RawMessage
	if err := f.JSON(ctx, url, &document); err != nil {
		return m, err
	}
	var named struct {
		Issuer string `json:"issuer"`
	}
	if err := errors.Join(json.Unmarshal(document, &named), json.Unmarshal(document, &m)); err != nil {
		return m, fmt.Errorf("%s: %w", url, err)
	}
	if named.Issuer != issuer {
		return m, fmt.Errorf("%w: it names the issuer %.200q, not %q", errOtherIssuer, named.Issuer, issuer)
	}
	return m, nil
}
