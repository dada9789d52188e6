package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/jwks"
	"github.com/tabwire/tabwire/shared/auth/oauth/internal/store"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// The ways in which a client proves itself.
const (
	authNone   = "none"
	authBasic  = "client_secret_basic"
	authPost   = "client_secret_post"
	authSigned = "private_key_jwt"
)

// AuthMethods lists them.
var AuthMethods = []string{authNone, authBasic, authPost, authSigned}

// Metadata is what we keep of a client's description of itself. The rest is ignored.
type Metadata struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name,omitempty"`
	RedirectURIs []string `json:"redirect_uris"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
	// OtherMethods is how ChatGPT's document says that it may also send no assertion.
	OtherMethods []string `json:"token_endpoint_auth_methods_supported,omitempty"`
	KeysURI      string   `json:"jwks_uri,omitempty"`
	Keys         jwks.Set `json:"jwks,omitempty"`
}

// Client is a program that can ask for the owner's consent.
type Client struct {
	Metadata
	secretHash []byte
	letIn      bool // the owner has consented to it before
	isBroker   bool
}

// cli is our own command line, and the only client that the login page offers admin.
var cli = Client{Metadata: Metadata{
	ID: wire.CLIClientID, Name: "The Tabwire CLI", RedirectURIs: []string{"http://127.0.0.1/callback"}, AuthMethod: authNone,
}}

// Publisher is the host that serves the client's metadata document, and so vouches for its name. It is "" for any other client.
func (c Client) Publisher() string {
	if u, err := url.Parse(c.ID); err == nil && u.Scheme == "https" {
		return u.Host
	}
	return ""
}

const (
	redirectsMax = 20
	nameRunesMax = 60
)

// check drops the redirects that are unsafe, rather than refuse a host for one that it may never use.
func (m *Metadata) check() error {
	m.RedirectURIs = slices.DeleteFunc(m.RedirectURIs, func(uri string) bool { return !isSafeRedirect(uri) })
	if len(m.RedirectURIs) == 0 || len(m.RedirectURIs) > redirectsMax {
		return InvalidRedirect.New("redirect_uris needs 1 to %d URIs with no fragment: https, http on loopback, or an app's own scheme", redirectsMax)
	}
	if !slices.Contains(AuthMethods, m.AuthMethod) {
		return InvalidMetadata.New("token_endpoint_auth_method must be one of %s", strings.Join(AuthMethods, ", "))
	}
	m.OtherMethods = slices.Compact(slices.DeleteFunc(m.OtherMethods, func(method string) bool { return method != authNone }))
	if m.AuthMethod != authSigned {
		m.KeysURI, m.Keys = "", nil
	} else if len(m.Keys) == 0 && !isHTTPS(m.KeysURI) {
		return InvalidMetadata.New("%s needs jwks, or an https jwks_uri", authSigned)
	}
	// Control and direction characters could make the name read as part of our page.
	name := slices.DeleteFunc([]rune(m.Name), func(r rune) bool { return !unicode.IsPrint(r) })
	m.Name = strings.TrimSpace(string(name[:min(len(name), nameRunesMax)]))
	return nil
}

// Registration is the reply of RFC 7591.
type Registration struct {
	Metadata
	IssuedAt        int64    `json:"client_id_issued_at"`
	Secret          string   `json:"client_secret,omitempty"`
	SecretExpiresAt *int     `json:"client_secret_expires_at,omitempty"`
	GrantTypes      []string `json:"grant_types"`
	ResponseTypes   []string `json:"response_types"`
}

// GrantTypes is all that any client but the broker's gets, so none has a token without the owner's login.
var GrantTypes = []string{"authorization_code", "refresh_token"}

// Register stores a client that describes itself.
func (s *Server) Register(ctx context.Context, from Source, description []byte) (Registration, error) {
	r := Registration{IssuedAt: time.Now().Unix(), GrantTypes: GrantTypes, ResponseTypes: []string{"code"}}
	if !s.settings.OAuthRegistration {
		return r, AccessDenied.New("Registration is turned off (TABWIRE_OAUTH_REGISTRATION)")
	}
	if err := wire.Decode(description, &r.Metadata); err != nil {
		return r, InvalidMetadata.New("%v", err)
	}
	r.ID, r.AuthMethod = strings.ToLower(rand.Text()), cmp.Or(r.AuthMethod, authBasic)
	if err := r.check(); err != nil {
		return r, err
	}
	if err := s.countStranger(ctx, "register", from); err != nil {
		return r, err
	}
	client := Client{Metadata: r.Metadata}
	if r.AuthMethod == authBasic || r.AuthMethod == authPost {
		r.Secret, r.SecretExpiresAt = newSecret(), new(0)
		client.secretHash = access.Hash(r.Secret)
	}
	return r, s.storeClient(ctx, client)
}

// countStranger throttles one kind of the work that a client can cause before the owner has let it in.
func (s *Server) countStranger(ctx context.Context, kind string, from Source) error {
	return s.count(ctx, attempt{kind, s.settings.Registrations, "TABWIRE_MAX_REGISTRATIONS"}, from)
}

func (s *Server) storeClient(ctx context.Context, client Client) error {
	return s.db.InTx(ctx, func(tx postgres.Querier) error {
		q := store.New(tx)
		if err := q.LockClients(ctx); err != nil {
			return err
		}
		others, err := q.CountOtherClients(ctx, client.ID)
		excess, evicted := others+1-int64(s.settings.OAuthClients), int64(0)
		if err == nil && excess > 0 {
			evicted, err = q.EvictClients(ctx, store.EvictClientsParams{Keep: client.ID, Count: int32(excess)})
		}
		if err != nil {
			return err
		}
		if evicted < excess {
			return fault.TooMany.New("There are %d OAuth clients already (TABWIRE_MAX_OAUTH_CLIENTS). Unused ones give way after 15 minutes.", s.settings.OAuthClients)
		}
		return q.StoreClient(ctx, store.StoreClientParams{ID: client.ID, Metadata: wire.Encode(client.Metadata), SecretHash: client.secretHash})
	})
}

// Client finds a client: ours, a registered one, or one whose id is the URL of its metadata document.
func (s *Server) Client(ctx context.Context, from Source, id string) (Client, error) {
	unknown := InvalidClient.New("The client is not known here. It may need to register again.")
	switch id {
	case cli.ID:
		return cli, nil
	case console.ID:
		return console, nil
	}
	if wire.CheckName("", id) != nil {
		return Client{}, unknown
	}
	var stored Client
	row, err := s.store.GetClient(ctx, id)
	if err == nil {
		stored.secretHash, stored.letIn, err = row.SecretHash, row.LetIn, json.Unmarshal(row.Metadata, &stored.Metadata)
	}
	switch {
	case err != nil && !postgres.NoRows(err):
		return stored, fmt.Errorf("read an OAuth client: %w", err)
	case err == nil && (row.Fresh || stored.Publisher() == ""):
		return stored, nil
	case !isDocumentURL(id):
		return stored, unknown
	}
	if !stored.letIn {
		if err := s.countStranger(ctx, "document", from); err != nil {
			return stored, err
		}
	}
	// All who need the document at once share one fetch.
	fetched, err, _ := s.fetching.Do(id, func() (any, error) { return s.fetchClient(context.WithoutCancel(ctx), id) })
	switch {
	case !errors.Is(err, errUnreadable):
		return Client{Metadata: fetched.(Client).Metadata, letIn: stored.letIn}, err
	case stored.letIn && row.Usable:
		return stored, nil
	case stored.letIn: // As invalid_client, a passing fault would make the host drop its tokens.
		return stored, fault.Unavailable.New("The client's metadata document cannot be read just now")
	}
	return stored, err
}

// errUnreadable leaves out the cause, which could tell a stranger about our network.
var errUnreadable = InvalidClient.New("The client's metadata document cannot be read. It must be JSON at a public https address, with no redirect.")

func isDocumentURL(id string) bool {
	u, err := url.Parse(id)
	return err == nil && isHTTPS(id) && len(u.Path) > 1 &&
		!slices.ContainsFunc(strings.Split(u.Path, "/"), func(step string) bool { return step == "." || step == ".." })
}

func (s *Server) fetchClient(ctx context.Context, id string) (client Client, err error) {
	if err := s.Documents.JSON(ctx, id, &client.Metadata); err != nil {
		s.log.WarnContext(ctx, "a client's metadata document cannot be read", "client", id, "error", err)
		return client, errUnreadable
	}
	client.AuthMethod = cmp.Or(client.AuthMethod, authNone)
	if client.ID != id || client.AuthMethod == authBasic || client.AuthMethod == authPost {
		return client, InvalidClient.New("The client's metadata document must have its own URL as client_id, and no shared secret.")
	}
	if err := client.check(); err != nil {
		return client, InvalidClient.New("In the client's metadata document, %v", err)
	}
	return client, s.storeClient(ctx, client)
}
