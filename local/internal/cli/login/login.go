// Package login is the CLI's OAuth client: it signs in to one server through a
// browser, keeps the tokens in a private file, and renews and revokes them.
package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Audience is the part of a server that an access token is valid for.
type Audience string

// The audiences, as paths under the server's address.
const (
	API Audience = "/api"
	MCP Audience = "/mcp"
)

// expiryMargin is how long before its expiry a token is renewed, so that it cannot expire in transit.
const expiryMargin = time.Minute

var (
	// ErrNone means that no login is stored for the server.
	ErrNone = errors.New("not logged in")
	// ErrEnded means that the server no longer honours the stored login.
	ErrEnded = errors.New("the login has expired or was revoked")
	// ErrBusy means that the server cannot answer now, and may later.
	ErrBusy = errors.New("the server is busy or failing")
)

// Account is this user's login at one server, whether or not there is one yet.
// It keeps nothing in memory, so a long-lived process sees what others store.
type Account struct {
	folder, issuer string
	http           *http.Client
}

// At returns the account at server, kept in folder. With no folder there is
// never a login. The client must not follow redirects.
func At(folder string, server *url.URL, client *http.Client) *Account {
	u := *server
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
	return &Account{folder: folder, issuer: strings.TrimRight(u.String(), "/"), http: client}
}

// Token returns an access token other than refused, renewing the login if need be.
func (a *Account) Token(ctx context.Context, audience Audience, refused string) (string, error) {
	stored, err := a.load()
	if err != nil {
		return "", err
	}
	if token := stored.Access[audience]; token.usable(refused) {
		return token.Value, nil
	}
	unlock, err := a.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	// Another process may have renewed it meanwhile, and a refresh token works only once.
	stored, err = a.load()
	if err != nil {
		return "", err
	}
	if token := stored.Access[audience]; token.usable(refused) {
		return token.Value, nil
	}
	// Cancelling this request could lose the next refresh token, and with it the login.
	_, err = a.requestTokens(context.WithoutCancel(ctx), &stored, audience,
		url.Values{"grant_type": {"refresh_token"}, "refresh_token": {stored.RefreshToken}})
	if e, ok := errors.AsType[*oauthError](err); ok && e.Code == "invalid_grant" {
		return "", ErrEnded
	}
	if err != nil {
		return "", fmt.Errorf("renew the login: %w", err)
	}
	return stored.Access[audience].Value, a.save(stored)
}

// Logout revokes the login and then forgets it. If revoking fails, the login is kept.
func (a *Account) Logout(ctx context.Context) error {
	if !a.Exists() {
		return ErrNone
	}
	unlock, err := a.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	stored, err := a.load()
	if err != nil {
		return err
	}
	if err := a.revoke(ctx, stored); err != nil {
		return fmt.Errorf("revoke the login: %w", err)
	}
	return a.forget()
}
