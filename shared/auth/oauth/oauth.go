// Package oauth owns OAuth 2.1: clients, the owner's password and consent,
// and issuing, checking and revoking tokens. In mode "auth" it issues only
// to launched agents, and checks an outside issuer's tokens for everyone else.
// functions/oauth is its HTTP face.
package oauth

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/auth/dpop"
	"github.com/tabwire/tabwire/shared/auth/jwks"
	"github.com/tabwire/tabwire/shared/auth/oauth/internal/store"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/outbound"
	"github.com/tabwire/tabwire/shared/db/keyring"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/db/throttle"
)

const (
	tokenLifetime = time.Hour
	codeLifetime  = 5 * time.Minute
	// grantIdle is how long a grant lasts without a refresh.
	grantIdle = 30 * 24 * time.Hour
	// refreshGrace lets two processes of one host refresh with the same token.
	refreshGrace = time.Minute
)

// The errors of RFC 6749, 7591 and 8707. Their codes go on the wire as "error".
var (
	InvalidRequest      = fault.Kind{Code: "invalid_request", Status: http.StatusBadRequest}
	InvalidClient       = fault.Kind{Code: "invalid_client", Status: http.StatusUnauthorized}
	InvalidGrant        = fault.Kind{Code: "invalid_grant", Status: http.StatusBadRequest}
	InvalidScope        = fault.Kind{Code: "invalid_scope", Status: http.StatusBadRequest}
	InvalidTarget       = fault.Kind{Code: "invalid_target", Status: http.StatusBadRequest}
	InvalidRedirect     = fault.Kind{Code: "invalid_redirect_uri", Status: http.StatusBadRequest}
	InvalidMetadata     = fault.Kind{Code: "invalid_client_metadata", Status: http.StatusBadRequest}
	UnauthorizedClient  = fault.Kind{Code: "unauthorized_client", Status: http.StatusBadRequest}
	UnsupportedGrant    = fault.Kind{Code: "unsupported_grant_type", Status: http.StatusBadRequest}
	UnsupportedResponse = fault.Kind{Code: "unsupported_response_type", Status: http.StatusBadRequest}
	AccessDenied        = fault.Kind{Code: "access_denied", Status: http.StatusForbidden}
)

// Server is the authorization server.
type Server struct {
	// Documents fetches the URLs that clients name. Only a test replaces it.
	Documents outbound.Fetcher

	audit    *audit.Trail
	db       *postgres.DB
	store    *store.Queries
	attempts *throttle.Counters
	keyring  *keyring.Keyring
	settings config.Config
	log      *slog.Logger
	outside  *jwks.Remote // nil unless the mode is "auth"
	proofs   dpop.Checker

	configuredPassword func() string // its hash

	fetching singleflight.Group // documents, by URL

	mu         sync.Mutex
	clientKeys map[string]*jwks.Remote // by jwks_uri; guarded by mu
}

// New touches neither the database nor the network.
func New(db *postgres.DB, keys *keyring.Keyring, trail *audit.Trail, settings config.Config, log *slog.Logger) *Server {
	s := &Server{
		Documents: outbound.Public(), audit: trail, db: db, store: store.New(db), attempts: throttle.New(db), keyring: keys, settings: settings, log: log,
		configuredPassword: sync.OnceValue(func() string { return hashPassword(settings.Password) }),
	}
	s.proofs = dpop.Checker{BaseURL: settings.BaseURL(), MAC: keys.MAC("dpop nonce"), Spend: s.spend}
	if settings.OAuthMode == config.OAuthOutside {
		s.outside = jwks.NewRemote(s.fetchOutsideKeys)
	}
	return s
}

// Issuer is whose tokens are accepted.
func (s *Server) Issuer() string {
	if s.outside != nil {
		return s.settings.OAuthIssuer
	}
	return s.settings.BaseURL()
}

// Sweep deletes what has expired.
func (s *Server) Sweep(ctx context.Context) error {
	// A key outlives the last token that it signed.
	keyLifetime := max(tokenLifetime, s.settings.Broker.Ceiling) + time.Hour
	return s.store.Sweep(ctx, store.SweepParams{KeySeconds: keyLifetime.Seconds(), IdleSeconds: grantIdle.Seconds()})
}

// spend uses up the id of a token, an assertion or a proof, which is worthless anyway after a time.
func (s *Server) spend(ctx context.Context, id string, until time.Time) (first bool, err error) {
	added, err := s.store.Spend(ctx, store.SpendParams{ID: id, Expires: until.Unix()})
	return added > 0, err
}

// noteRevocation audits that an app revoked something, or lost a grant by reusing a secret.
func (s *Server) noteRevocation(ctx context.Context, clientID, grantID, why string) {
	record := s.audit.NewRecord(ctx, access.Principal{Subject: OwnerSubject, App: clientID}, "rest", "revoke")
	record.Command, record.Target = why, grantID
	record.End(nil)
}
