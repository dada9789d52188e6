// Package push implements Web Push. It stores subscriptions and the VAPID key that all instances sign with,
// sends notifications, and wakes the device of a closed tab.
package push

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/SherClockHolmes/webpush-go"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/outbound"
	"github.com/tabwire/tabwire/shared/db/keyring"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/db/throttle"
	"github.com/tabwire/tabwire/shared/tabs/push/internal/store"
	"github.com/tabwire/tabwire/shared/tabs/registry"
)

// Service stores subscriptions and sends to them.
type Service struct {
	// Outbound reaches the push services. Endpoints come from browsers, so only a test may replace it.
	Outbound outbound.Fetcher

	db       *postgres.DB
	store    *store.Queries
	sent     *throttle.Counters
	keyring  *keyring.Keyring
	registry *registry.Registry
	limits   config.Limits
	log      *slog.Logger
	contact  string
	key      atomic.Pointer[signingKey]
	sending  chan struct{} // A semaphore for the requests to push services.
}

// placeholderContact is used by a server that has no https address, since some push services require a contact.
const placeholderContact = "tabwire@example.com"

// New returns the service in a database.
func New(
	db *postgres.DB, keys *keyring.Keyring, clients *registry.Registry, settings config.Config, log *slog.Logger,
) *Service {
	s := &Service{
		Outbound: outbound.Public(),
		db:       db,
		store:    store.New(db),
		sent:     throttle.New(db),
		keyring:  keys,
		registry: clients,
		limits:   settings.Limits,
		log:      log,
		contact:  placeholderContact,
		sending:  make(chan struct{}, requestsPerProcess),
	}
	if strings.HasPrefix(settings.PublicURL, "https:") {
		s.contact = settings.PublicURL
	}
	return s
}

type signingKey struct{ public, private string }

// signingKey returns the VAPID key. The first instance that needs it stores it, and it never changes.
func (s *Service) signingKey(ctx context.Context) (*signingKey, error) {
	if key := s.key.Load(); key != nil {
		return key, nil
	}
	private, public, err := webpush.GenerateVAPIDKeys()
	if err != nil {
		return nil, err
	}
	sealed, err := s.keyring.Seal(private)
	if err != nil {
		return nil, err
	}
	kept, err := s.store.KeepFirstKey(ctx, store.KeepFirstKeyParams{PublicKey: public, Sealed: sealed})
	if err != nil {
		return nil, fmt.Errorf("read the VAPID key: %w", err)
	}
	private, err = s.keyring.Unseal(kept.Sealed)
	if err != nil {
		return nil, fmt.Errorf("read the VAPID key: %w", err)
	}
	key := &signingKey{public: kept.PublicKey, private: private}
	s.key.Store(key)
	return key, nil
}
