package apiclient

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"

	"github.com/tabwire/tabwire/local/internal/cli/login"
	"github.com/tabwire/tabwire/shared/base/fault"
)

// Account is the user's login at this server, whether or not there is one.
func (c *Client) Account() *login.Account { return c.account }

// UsesLogin reports whether requests carry the stored login. Discovered tokens
// are then never tried, because that would silently give a narrowed or revoked login every right.
func (c *Client) UsesLogin() bool { return c.config.Token == "" && c.account.Exists() }

// asLogin makes a request with the login's access token, and after a 401 once more with a new one.
func (c *Client) asLogin(ctx context.Context, r request, into any) error {
	audience := login.API
	if r.path == mcpPath {
		audience = login.MCP
	}
	header := http.Header{}
	maps.Copy(header, r.header)
	r.header = header
	var refused string
	for {
		token, err := c.account.Token(ctx, audience, refused)
		if err != nil {
			return c.LoginError(err)
		}
		header.Set("Authorization", "Bearer "+token)
		err = c.exchange(ctx, r, "", into)
		if !fault.Unauthorized.Is(err) || refused != "" {
			return err
		}
		refused = token
	}
}

// LoginError converts an error from the [login.Account] to a [ConnectionError] if it means that the server is
// down. Connected is false, since the request that needed the token was never sent.
func (c *Client) LoginError(err error) error {
	if _, broken := errors.AsType[*url.Error](err); broken || errors.Is(err, login.ErrBusy) {
		return &ConnectionError{URL: c.URL(), Err: rootCause(err)}
	}
	return err
}
