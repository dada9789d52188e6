package issuer

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const secret = "the-client-secret"

var request = TokenRequest{
	Slug: "notes", Resource: "https://notes.example/mcp", Scopes: []string{"mcp:notes:read"}, Lifetime: time.Hour,
}

// scripted is an issuer with a path, whose token endpoint gives the replies in turn, each as "status body".
type scripted struct {
	Issuer
	metadata map[string]any
	replies  []string
	// seen has the subject token of each request, or "" for a sign-in.
	seen []string
}

func script(t *testing.T, replies ...string) *scripted {
	s := &scripted{replies: replies}
	mux := http.NewServeMux()
	mux.HandleFunc("/.well-known/oauth-authorization-server/org", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(wire.Encode(s.metadata))
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); (given == secret) == (r.FormValue("client_secret") == secret) {
			t.Error("the secret must come in just one way")
		}
		var status int
		_, _ = fmt.Sscan(s.replies[len(s.seen)], &status)
		w.Header().Set("Location", "/token")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, s.replies[len(s.seen)][4:])
		s.seen = append(s.seen, r.FormValue("subject_token"))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.metadata = map[string]any{"issuer": server.URL + "/org", "token_endpoint": server.URL + "/token"}
	s.Issuer = New(config.Config{
		Broker: config.Broker{Issuer: server.URL + "/org", ClientID: "broker", ClientSecret: secret},
	}, nil)
	return s
}

func giving(token string) string { return `200 {"access_token":"` + token + `","expires_in":"600"}` }

func TestAppTokenIsKeptUntilItIsRefused(t *testing.T) {
	const refusal = `400 {"error":"invalid_request"}`
	s := script(t, giving("app1"), giving("a"), giving("b"), refusal, giving("app2"), giving("c"), refusal,
		giving("app3"), refusal)
	s.metadata["token_endpoint_auth_methods_supported"] = []string{"client_secret_post"}
	for _, want := range []string{"a", "b", "c"} {
		got, err := s.Mint(t.Context(), request)
		if got.Value != want || got.Lifetime != 10*time.Minute || !slices.Equal(got.Scopes, request.Scopes) {
			t.Fatalf("got %+v, %v: want %s", got, err, want)
		}
	}
	if _, err := s.Mint(t.Context(), request); !errors.Is(err, errRefused) {
		t.Errorf("a lasting refusal gave %v", err)
	}
	if want := []string{"", "app1", "app1", "app1", "", "app2", "app2", "", "app3"}; !slices.Equal(s.seen, want) {
		t.Errorf("the issuer saw %q, want %q", s.seen, want)
	}
}

func TestBadRepliesAreNamedAndHoldNoSecret(t *testing.T) {
	for reply, want := range map[string]string{
		`307 `:             "status 307",
		`200 <html>`:       "no usable access_token",
		giving("${HOME}"):  "no usable access_token",
		giving(`a\r\nb:c`): "no usable access_token",
		giving(strings.Repeat("x", replyBytesMax)):                                        "over 64 KB",
		`401 {"error":"invalid_client","error_description":"` + secret + ` app1 \u001b"}`: `invalid_client: … … \x1b`,
	} {
		_, err := script(t, giving("app1"), reply).Mint(t.Context(), request)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60s gave %v, want %q", reply, err, want)
		}
	}
}

func TestMetadataIsChecked(t *testing.T) {
	for _, test := range []struct {
		name  string
		value any
		want  string
	}{
		{"tabwire_broker_contract", "1.7", "<nil>"},
		{"tabwire_broker_contract", "10.0", ErrContract.Error()},
		{"tabwire_broker_contract", 2, ErrContract.Error()},
		{"issuer", "https://other.example", "another issuer's"},
		{"token_endpoint", "/relative", "must be https"},
	} {
		s := script(t, giving("app"), giving("a"))
		s.metadata[test.name] = test.value
		if _, err := s.Mint(t.Context(), request); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s = %v gave %v, want %q", test.name, test.value, err, test.want)
		}
	}
	if checkEndpoint("token_endpoint", "http://plain.example/token") == nil {
		t.Error("the secret may go over plain http")
	}
}

func TestAPlainIssuerHasNoExtras(t *testing.T) {
	s := script(t)
	if url, err := s.Passthrough(t.Context(), "notes"); url != "" || err != nil {
		t.Errorf("the passthrough is %q, %v", url, err)
	}
	if _, err := s.Entitlements(t.Context()); !errors.Is(err, ErrNoFeed) {
		t.Errorf("the feed gave %v", err)
	}
	if err := s.Revoke(t.Context(), "a"); !strings.Contains(fmt.Sprint(err), "revocation_endpoint") {
		t.Errorf("revoking gave %v", err)
	}
}

func TestAToolsNameCannotAddAScope(t *testing.T) {
	s, wider := script(t), request
	wider.Scopes = []string{"mcp:notes:read mcp:notes:*"}
	if _, err := s.Mint(t.Context(), wider); !strings.Contains(fmt.Sprint(err), "no space") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyABoundTokenPassesAsBound(t *testing.T) {
	withClaims := func(claims string) string {
		encode := base64.RawURLEncoding.EncodeToString
		return encode([]byte(`{"alg":"ES256"}`)) + "." + encode([]byte(claims)) + ".c2ln"
	}
	var binding, plainHTTP metadata
	_ = json.Unmarshal(
		[]byte(`{"tls_client_certificate_bound_access_tokens":true,"token_endpoint":"http://localhost"}`), &plainHTTP)
	binding, binding.MutualTLS.Token = plainHTTP, "https://mtls.example"
	key, certificate := access.Confirmation{Key: "k"}, access.Confirmation{Certificate: "c"}
	for _, test := range []struct {
		value, kind string
		metadata    metadata
		asked       access.Confirmation
		want        bool
	}{
		{"opaque", "dpop", metadata{}, key, true},
		{"opaque", "Bearer", metadata{}, key, false},
		{withClaims(`{"cnf":{"jkt":"k"}}`), "DPoP", metadata{}, key, true},
		{withClaims(`{"cnf":{"jkt":"other"}}`), "DPoP", metadata{}, key, false},
		{withClaims(`{"cnf":{"x5t#S256":"c"}}`), "Bearer", metadata{}, certificate, true},
		{withClaims(`{}`), "Bearer", binding, certificate, false},
		{"opaque", "Bearer", binding, certificate, true},
		{"opaque", "Bearer", plainHTTP, certificate, false},
		{"opaque", "Bearer", metadata{MutualTLS: binding.MutualTLS}, certificate, false},
	} {
		got := (tokenReply{Value: test.value, Type: test.kind}).isBound(test.metadata, test.asked)
		if got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestFeeds(t *testing.T) {
	for body, want := range map[string]string{
		`{"version":1,"expires_in":60,"servers":[],"later":true}`: "<nil>",
		`{"servers":{"a":1},"version":2}`:                         ErrContract.Error(),
		`{"version":1,"expires_in":60}`:                           "needs",
		`{"version":1,"expires_in":-1,"servers":[]}`:              "needs",
		`{"expires_in":60,"servers":[]}`:                          "needs",
		`{"version":1,"expires_in":60,"servers":[7]}`:             "cannot read",
		`<html>`: "cannot read",
	} {
		if _, err := parseFeed([]byte(body)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %q", body, err, want)
		}
	}
}
