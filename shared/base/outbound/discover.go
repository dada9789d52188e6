package outbound

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// Discover reads an issuer's metadata by RFC 8414, or else by OpenID Connect if that gives nothing usable.
func Discover[Metadata any](ctx context.Context, f Fetcher, issuer string, usable func(Metadata) bool) (Metadata, error) {
	u, err := url.Parse(strings.TrimSuffix(issuer, "/"))
	if err != nil {
		return *new(Metadata), err
	}
	m, err := metadataAt[Metadata](ctx, f, issuer, u.Scheme+"://"+u.Host+"/.well-known/oauth-authorization-server"+u.Path)
	if err == nil && usable(m) {
		return m, nil
	}
	m, openIDErr := metadataAt[Metadata](ctx, f, issuer, u.String()+"/.well-known/openid-configuration")
	if openIDErr != nil && errors.Is(err, errOtherIssuer) { // It says more than a 404 does.
		return m, err
	}
	return m, openIDErr
}

var errOtherIssuer = errors.New("the metadata is another issuer's")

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
