package login

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	requestTimeout = 20 * time.Second
	replyBytesMax  = 1 << 20
)

// oauthError is an OAuth error reply. If the reply has no error code, Code is its HTTP status.
type oauthError struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (r *oauthError) Error() string {
	if r.Description == "" {
		return r.Code
	}
	return r.Description + " (" + r.Code + ")"
}

// requestTokens trades a code or a refresh token for tokens, puts them into r, and returns their scopes.
func (a *Account) requestTokens(ctx context.Context, r *record, audience Audience, form url.Values) ([]string, error) {
	form.Set("resource", a.issuer+string(audience))
	var reply struct {
		AccessToken  string `json:"access_token"`
		RefreshToken string `json:"refresh_token"`
		ExpiresIn    int64  `json:"expires_in"`
		Scope        string `json:"scope"`
	}
	asked := time.Now()
	if err := a.request(ctx, r.TokenEndpoint, form, &reply); err != nil {
		return nil, err
	}
	r.RefreshToken = cmp.Or(reply.RefreshToken, r.RefreshToken)
	if reply.AccessToken == "" || r.RefreshToken == "" {
		return nil, errors.New("the server's reply lacks a token")
	}
	r.Access[audience] = accessToken{reply.AccessToken, asked.UnixMilli() + 1000*reply.ExpiresIn}
	return strings.Fields(reply.Scope), nil
}

// revoke ends the whole grant, with its access tokens.
func (a *Account) revoke(ctx context.Context, r record) error {
	form := url.Values{"token": {r.RefreshToken}, "token_type_hint": {"refresh_token"}}
	return a.request(ctx, r.RevocationEndpoint, form, nil)
}

// request posts a form as the CLI's client, or with no form makes a GET.
func (a *Account) request(ctx context.Context, address string, form url.Values, into any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	method := http.MethodGet
	header := http.Header{"User-Agent": {"tabwire/" + wire.Version}}
	if form != nil {
		method = http.MethodPost
		header.Set("Content-Type", "application/x-www-form-urlencoded")
		form.Set("client_id", wire.CLIClientID)
	}
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header = header
	reply, err := a.http.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(reply.Body, replyBytesMax))
	switch {
	case err != nil:
		return &url.Error{Op: method, URL: address, Err: err}
	case reply.StatusCode == http.StatusTooManyRequests ||
		(reply.StatusCode >= http.StatusInternalServerError && reply.StatusCode != http.StatusNotImplemented):
		return fmt.Errorf("%w (%s)", ErrBusy, reply.Status)
	case reply.StatusCode != http.StatusOK:
		refused := &oauthError{Code: reply.Status}
		_ = json.Unmarshal(body, refused) // A proxy's error page is not JSON, and leaves the status as the code.
		return refused
	case into == nil:
		return nil
	}
	if err := json.Unmarshal(body, into); err != nil {
		return &oauthError{Code: "the reply is not the JSON that OAuth prescribes"}
	}
	return nil
}
