// Package broker owns giving an agent just the tools that it needs, for just as
// long as it runs: the catalog of servers, personas and their bindings, the
// approval policy, and the sessions and tokens of launches.
package broker

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/broker/broker/internal/store"
	"github.com/tabwire/tabwire/shared/broker/issuer"
	"github.com/tabwire/tabwire/shared/broker/vault"
	"github.com/tabwire/tabwire/shared/db/keyring"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/calls"
)

const (
	// endedKept is how long an ended session is listed, its id is taken, and its revocations are retried.
	endedKept = 30 * 24 * time.Hour
	// issuerPatience bounds all that one launch or sweep asks of the issuer.
	issuerPatience = 15 * time.Second
	// issuerCalls is how many of those requests are made at once.
	issuerCalls = 8
)

// Broker is all of that on one instance.
type Broker struct {
	Vault *vault.Vault

	calls    *calls.Service
	db       *postgres.DB
	store    *store.Queries
	keyring  *keyring.Keyring
	own      *oauth.Server
	issuer   issuer.Issuer
	settings config.Config
	log      *slog.Logger
	files    string // the folder of launch files; "" on Lambda
}

// New touches neither the database nor the network.
func New(db *postgres.DB, keys *keyring.Keyring, own *oauth.Server, tabs *calls.Service, settings config.Config, log *slog.Logger) *Broker {
	b := &Broker{
		Vault: vault.New(db, keys, settings.Limits), db: db, store: store.New(db), keyring: keys,
		own: own, calls: tabs, issuer: issuer.New(settings, own), settings: settings, log: log,
	}
	if settings.Platform.KeepsFiles() && settings.DataDir != "" {
		b.files = filepath.Join(settings.DataDir, "launches")
	}
	return b
}

// Sweep finishes the teardown of sessions that ended elsewhere or by themselves, and renews the entitlements.
func (b *Broker) Sweep(ctx context.Context) error {
	return errors.Join(b.removeEndedFiles(ctx), b.revokeDue(ctx, "", issuerPatience), b.store.Sweep(ctx, endedKept.Seconds()), b.syncIfDue(ctx))
}
