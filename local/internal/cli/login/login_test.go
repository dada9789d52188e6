package login

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// issuer is a fake authorization server that can misbehave. Each of its refresh tokens works once.
type issuer struct {
	metadata metadata
	// outside, if set, is the issuer that it trusts instead.
	outside string
	down    atomic.Bool
	issued  atomic.Int64
	account *Account
}

func newIssuer(t *testing.T) *issuer {
	t.Helper()
	i := &issuer{}
	server := httptest.NewServer(i)
	t.Cleanup(server.Close)
	i.metadata = metadata{server.URL, server.URL + "/authorize", server.URL + "/token", server.URL + "/revoke"}
	i.account = At(t.TempDir(), parse(t, server.URL), server.Client())
	return i
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case i.down.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/.well-known/oauth-authorization-server" && i.outside == "":
		_, _ = w.Write(wire.Encode(i.metadata))
	case r.URL.Path == "/.well-known/oauth-protected-resource":
		_, _ = fmt.Fprintf(w, `{"authorization_servers":[%q]}`, i.outside)
	case r.URL.Path != "/token":
		http.NotFound(w, r)
	case r.FormValue("code") == "good" || r.FormValue("refresh_token") == fmt.Sprint("refresh", i.issued.Load()):
		n := i.issued.Add(1)
		_, _ = fmt.Fprintf(w, `{"access_token":"access%d","refresh_token":"refresh%d","expires_in":3600}`, n, n)
	default:
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
	}
}

func parse(t *testing.T, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

// login has a browser visit the callback with each query, in which STATE and ISSUER are the right ones.
func (i *issuer) login(t *testing.T, queries ...string) error {
	t.Helper()
	var browser sync.WaitGroup
	defer browser.Wait()
	_, err := i.account.Login(t.Context(), nil, func(address string) {
		asked := parse(t, address).Query()
		fill := strings.NewReplacer("STATE", asked.Get("state"), "ISSUER", i.metadata.Issuer)
		browser.Go(func() {
			for _, query := range queries {
				reply, err := http.Get(asked.Get("redirect_uri") + "?" + fill.Replace(query))
				if err != nil {
					t.Error(err)
					return
				}
				_ = reply.Body.Close()
			}
		})
	})
	return err
}

const approved = "state=STATE&iss=ISSUER&code=good"

func TestLoginRefuses(t *testing.T) {
	const other = "http://127.0.0.1:1"
	for name, test := range map[string]struct {
		change      func(*issuer)
		query, want string
	}{
		"another issuer's answer": {nil, "state=STATE&code=good&iss=" + other, "names the issuer"},
		"an answer with no iss":   {nil, "state=STATE&code=good", "names the issuer"},
		"a denial":                {nil, "state=STATE&iss=ISSUER&error=access_denied", "access_denied"},
		"another public URL":      {func(i *issuer) { i.metadata.Issuer = other }, approved, "public URL is"},
		"a login page elsewhere": {
			func(i *issuer) { i.metadata.AuthorizationEndpoint = other }, approved, "own origin",
		},
		"tokens elsewhere": {func(i *issuer) { i.metadata.TokenEndpoint = other }, approved, "own origin"},
		"revocation elsewhere": {
			func(i *issuer) { i.metadata.RevocationEndpoint = other }, approved, "own origin",
		},
		"an outside issuer": {func(i *issuer) { i.outside = other }, approved, "outside issuer " + other},
		// With no client, any request would panic.
		"plain http": {
			func(i *issuer) { i.account = At(i.account.folder, parse(t, "http://tabs.invalid"), nil) },
			approved, "use https",
		},
	} {
		t.Run(name, func(t *testing.T) {
			i := newIssuer(t)
			if test.change != nil {
				test.change(i)
			}
			if err := i.login(t, test.query); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("Login() = %v, want %q", err, test.want)
			}
			if i.issued.Load() > 0 || i.account.Exists() {
				t.Error("it went on to get tokens")
			}
		})
	}
}

func TestLoginOutlastsAVisitWithAnotherState(t *testing.T) {
	i := newIssuer(t)
	err := i.login(t, "state=guess&iss=ISSUER&code=planted", "iss=ISSUER&error=access_denied", approved)
	if err != nil {
		t.Fatal(err)
	}
}

func TestParallelCallersRenewOnce(t *testing.T) {
	i := newIssuer(t)
	if err := i.login(t, approved); err != nil {
		t.Fatal(err)
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if token, err := i.account.Token(t.Context(), API, "access1"); token != "access2" || err != nil {
				t.Errorf("Token() = %q, %v", token, err)
			}
		})
	}
	callers.Wait()
}

func TestLoginOutlastsAnOutage(t *testing.T) {
	i := newIssuer(t)
	if err := i.login(t, approved); err != nil {
		t.Fatal(err)
	}
	i.down.Store(true)
	if _, err := i.account.Token(t.Context(), MCP, ""); !errors.Is(err, ErrBusy) {
		t.Errorf("Token() = %v", err)
	}
	if err := i.account.Logout(t.Context()); !errors.Is(err, ErrBusy) {
		t.Errorf("Logout() = %v", err)
	}
	i.down.Store(false)
	if token, err := i.account.Token(t.Context(), MCP, ""); token != "access2" || err != nil {
		t.Errorf("afterwards, Token() = %q, %v", token, err)
	}
}

func TestEachServerHasItsOwnFile(t *testing.T) {
	path := func(address string) string { return At("logins", parse(t, address), nil).Path() }
	for address, same := range map[string]bool{
		"https://TABS.invalid:443/": true,
		"http://tabs.invalid":       false,
		"https://tabs.invalid:8443": false,
		"https://tabs.invalid/b":    false,
	} {
		if got := path(address) == path("https://tabs.invalid"); got != same {
			t.Errorf("%s shares the file: %v", address, got)
		}
	}
}
