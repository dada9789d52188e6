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
// are then never tried, or a narrowed or revoked login would quietly gain every right.
func (c *Client) UsesLogin() bool { return c.config.Token == "" && c.account.Exists() }

// asLogin makes a request with the login's access token, and after a 401 once more with a new one.
func (c *Client) asLogin(ctx context.Context, r request, into any) (err error) {
	audience := login.API
	if r.path == mcpPath {
		audience = login.MCP
	}
	header := http.Header{}
	maps.Copy(header, r.header)
	r.header = header
	var token string
	for range 2 {
		if token, err = c.account.Token(ctx, audience, token); err != nil {
			return c.LoginError(err)
		}
		header.Set("Authorization", "Bearer "+token)
		if err = c.exchange(ctx, r, "", into); !fault.Unauthorized.Is(err) {
			break
		}
	}
	return err
}

// LoginError makes a [ConnectionError] of an error of the account that means the
// server is away. It is not Connected, since no request that needed the token was sent.
func (c *Client) LoginError(err error) error {
	if _, broken := errors.AsType[*url.Error](err); broken || errors.Is(err, login.ErrBusy) {
		return &ConnectionError{URL: c.URL(), Err: rootCause(err)}
	}
	return err
}
