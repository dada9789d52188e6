package login

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// loginPageTimeout is how long the user has to complete the login page.
const loginPageTimeout = 10 * time.Minute

// Login runs the authorization code flow for the scopes, or for all if none is named. It calls show with the
// address of the login page, waits for the user to approve, stores the tokens, and returns the scopes that were
// granted.
func (a *Account) Login(ctx context.Context, scopes []string, show func(address string)) ([]string, error) {
	if a.folder == "" {
		return nil, errors.New("there is no config folder to keep a login in: set HOME")
	}
	server, err := a.discover(ctx)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(a.folder, 0o700); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer func() { _ = listener.Close() }()

	redirect := "http://" + listener.Addr().String() + "/callback"
	state := rand.Text()
	verifier := rand.Text() + rand.Text()
	challenge := sha256.Sum256([]byte(verifier))
	query := url.Values{
		"response_type":         {"code"},
		"client_id":             {wire.CLIClientID},
		"redirect_uri":          {redirect},
		"resource":              {a.issuer + string(API)},
		"state":                 {state},
		"code_challenge":        {base64.RawURLEncoding.EncodeToString(challenge[:])},
		"code_challenge_method": {"S256"},
	}
	if len(scopes) > 0 {
		query.Set("scope", strings.Join(scopes, " "))
	}
	show(server.AuthorizationEndpoint + "?" + query.Encode())

	answer, err := awaitCallback(ctx, listener, state)
	switch {
	case err != nil:
		return nil, err
	case answer.Get("iss") != a.issuer:
		return nil, fmt.Errorf("the answer names the issuer %q, not %s", answer.Get("iss"), a.issuer)
	case answer.Has("error"):
		refused := &oauthError{Code: answer.Get("error"), Description: answer.Get("error_description")}
		return nil, fmt.Errorf("the login was refused: %w", refused)
	}
	fresh := record{
		Issuer:             a.issuer,
		TokenEndpoint:      server.TokenEndpoint,
		RevocationEndpoint: server.RevocationEndpoint,
		Access:             map[Audience]accessToken{},
	}
	granted, err := a.requestTokens(ctx, &fresh, API, url.Values{
		"grant_type":    {"authorization_code"},
		"code":          {answer.Get("code")},
		"redirect_uri":  {redirect},
		"code_verifier": {verifier},
	})
	if err != nil {
		return nil, fmt.Errorf("redeem the login's code: %w", err)
	}
	return granted, a.replace(ctx, fresh)
}

// replace stores a login, and revokes the one that it overwrites.
func (a *Account) replace(ctx context.Context, fresh record) error {
	unlock, err := a.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if old, err := a.load(); err == nil {
		_ = a.revoke(ctx, old) // If this fails, `tabwire grants` still lists the old login.
	}
	return a.save(fresh)
}

// awaitCallback returns the query of the first request that has the right state. Any
// web page can reach the port, so other requests must not end the login.
func awaitCallback(ctx context.Context, listener net.Listener, state string) (url.Values, error) {
	const page = "You can close this page. The terminal shows whether you are logged in.\n"
	answers := make(chan url.Values, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /callback", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(state)) != 1 {
			http.Error(w, "This is not the login that the terminal is waiting for.", http.StatusBadRequest)
			return
		}
		// The browser must have the whole page before the answer is passed on, since that closes the server.
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, page)
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- query:
		default:
		}
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: requestTimeout}
	defer func() { _ = server.Close() }()
	go func() { _ = server.Serve(listener) }()
	select {
	case answer := <-answers:
		return answer, nil
	case <-time.After(loginPageTimeout):
		return nil, fmt.Errorf("nobody logged in within %.0f minutes", loginPageTimeout.Minutes())
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
