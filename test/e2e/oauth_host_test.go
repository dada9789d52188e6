package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

const ownerPassword = "correct horse battery"

func startWithPassword(t *testing.T, env ...string) *rig.Server {
	t.Helper()
	return rig.Start(t, append(env, "TABWIRE_PASSWORD="+ownerPassword)...)
}

// oauthHost plays an MCP host, and the browser of the person who logs in.
type oauthHost struct {
	t            *testing.T
	server       *rig.Server
	url          string
	id, redirect string
	browser      *http.Client
}

func hostAt(t *testing.T, s *rig.Server, id, redirect string) *oauthHost {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &oauthHost{t, s, s.URL, id, redirect, &http.Client{Jar: jar, CheckRedirect: stay}}
}

// newOAuthHost registers a public client.
func newOAuthHost(t *testing.T, s *rig.Server) *oauthHost {
	t.Helper()
	const redirect = "https://host.example/callback"
	registered := s.As(nil).Post("/oauth/register", rig.Object{"redirect_uris": []string{redirect}, "token_endpoint_auth_method": "none"})
	return hostAt(t, s, registered.Want(201).Get("client_id"), redirect)
}

// with changes a copy of some parameters, given as name and value in turn. An empty value removes one.
func with(params url.Values, changes ...string) url.Values {
	params = maps.Clone(params)
	for i := 0; i < len(changes); i += 2 {
		if params.Set(changes[i], changes[i+1]); changes[i+1] == "" {
			params.Del(changes[i])
		}
	}
	return params
}

// authorization is a login page as the browser got it.
type authorization struct {
	status   int
	header   http.Header
	page     string
	verifier string
}

func (h *oauthHost) visit(response *http.Response, err error) authorization {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return authorization{status: response.StatusCode, header: response.Header, page: string(page)}
}

func (h *oauthHost) open(changes ...string) authorization {
	h.t.Helper()
	verifier := rand.Text() + rand.Text()
	challenge := sha256.Sum256([]byte(verifier))
	params := with(url.Values{}, "response_type", "code", "client_id", h.id, "redirect_uri", h.redirect, "state", "a b&c",
		"code_challenge", base64.RawURLEncoding.EncodeToString(challenge[:]), "code_challenge_method", "S256")
	a := h.visit(h.browser.Get(h.url + "/oauth/authorize?" + with(params, changes...).Encode()))
	a.verifier = verifier
	return a
}

var formInput = regexp.MustCompile(`<input type="(?:hidden|checkbox)" name="(\w+)" value="([^"]*)"`)

// form is what the browser would post with everything ticked and the right password.
func (a authorization) form() url.Values {
	form := url.Values{"password": {ownerPassword}, "decision": {"allow"}}
	for _, input := range formInput.FindAllStringSubmatch(a.page, -1) {
		form.Add(input[1], html.UnescapeString(input[2]))
	}
	return form
}

// sent is a parameter of the redirect to the client.
func (a authorization) sent(name string) string {
	to, _ := url.Parse(a.header.Get("Location"))
	return to.Query().Get(name)
}

func (h *oauthHost) submit(form url.Values) authorization {
	h.t.Helper()
	return h.visit(h.browser.PostForm(h.url+"/oauth/authorize", form))
}

// code logs in, and returns the token request that redeems the code.
func (h *oauthHost) code(changes ...string) url.Values {
	h.t.Helper()
	page := h.open(changes...)
	done := h.submit(page.form())
	if done.sent("code") == "" || !strings.HasPrefix(done.header.Get("Location"), h.redirect+"?") {
		h.t.Fatalf("the login ended with %d %v after %d %v:\n%s", done.status, done.header, page.status, page.header, page.page)
	}
	return with(url.Values{}, "grant_type", "authorization_code", "code", done.sent("code"), "code_verifier", page.verifier, "redirect_uri", h.redirect)
}

func (h *oauthHost) post(path string, form url.Values) rig.Reply {
	if form.Get("client_id") == "" {
		form = with(form, "client_id", h.id)
	}
	return h.server.As(rig.Headers{"Content-Type": "application/x-www-form-urlencoded"}).At(h.url).Post(path, form.Encode())
}

func (h *oauthHost) token(form url.Values) rig.Reply { return h.post("/oauth/token", form) }

func (h *oauthHost) login(changes ...string) rig.Reply {
	h.t.Helper()
	return h.token(h.code(changes...)).Want(200)
}

func (h *oauthHost) refresh(tokens rig.Reply, changes ...string) rig.Reply {
	return h.token(with(url.Values{"grant_type": {"refresh_token"}, "refresh_token": {tokens.Get("refresh_token")}}, changes...))
}

func (h *oauthHost) at(s *rig.Server) *oauthHost {
	moved := *h
	moved.url = s.URL
	return &moved
}

func bearing(s *rig.Server, tokens rig.Reply) rig.Client {
	return s.As(rig.Headers{"Authorization": "Bearer " + tokens.Get("access_token")})
}

// sameDeployment starts a second server behind the first one's public URL.
func sameDeployment(s *rig.Server) *rig.Server { return s.Another("TABWIRE_PUBLIC_URL=" + s.URL) }
