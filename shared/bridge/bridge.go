// Package bridge joins the other packages into one instance of the server, and
// owns the few operations that need several of them.
package bridge

import (
	"context"
	"errors"
	"log/slog"

	"github.com/tabwire/tabwire/shared/access"
	"github.com/tabwire/tabwire/shared/audit"
	"github.com/tabwire/tabwire/shared/authserver"
	"github.com/tabwire/tabwire/shared/broker"
	"github.com/tabwire/tabwire/shared/cluster"
	"github.com/tabwire/tabwire/shared/config"
	"github.com/tabwire/tabwire/shared/database"
	"github.com/tabwire/tabwire/shared/delivery"
	"github.com/tabwire/tabwire/shared/groupcommit"
	"github.com/tabwire/tabwire/shared/health"
	"github.com/tabwire/tabwire/shared/httpapi"
	"github.com/tabwire/tabwire/shared/keyring"
	"github.com/tabwire/tabwire/shared/mcpsession"
	"github.com/tabwire/tabwire/shared/push"
	"github.com/tabwire/tabwire/shared/queue"
	"github.com/tabwire/tabwire/shared/registry"
	"github.com/tabwire/tabwire/shared/settings"
	"github.com/tabwire/tabwire/shared/tabtools"
	"github.com/tabwire/tabwire/shared/throttle"
	"github.com/tabwire/tabwire/shared/wire"
)

// Bridge is everything that a function needs. It runs nothing in the
// background unless a request, or the runner, holds its Node.
type Bridge struct {
	Config   config.Config
	DB       *database.DB
	Log      *slog.Logger
	API      *httpapi.API
	Node     *cluster.Node
	Guard    *access.Guard
	Registry *registry.Registry
	Queue    *queue.Queue
	Streams  *delivery.Hub
	Catalogs *tabtools.Catalogs
	Push     *push.Service
	Keys     *keyring.Keyring
	Settings *settings.Table
	Audit    *audit.Trail
	OAuth    *authserver.Server
	Sessions *mcpsession.Store
	Broker   *broker.Broker
	Health   *health.Monitor
}

// Open returns an instance on a database that has been migrated.
func Open(ctx context.Context, db *database.DB, configured config.Config, log *slog.Logger) (b *Bridge, err error) {
	b = &Bridge{Config: configured, DB: db, Log: log, Node: cluster.NewNode(db, log), Registry: registry.New(db, configured.Limits)}
	if b.Keys, err = keyring.Open(ctx, db, configured.MasterKey); err != nil {
		return nil, err
	}
	if b.Settings, err = settings.Open(ctx, db, &b.Config); err != nil {
		return nil, err
	}
	if b.Guard, err = access.NewGuard(ctx, db, b.Keys, b.Config); err != nil {
		return nil, err
	}
	b.OAuth = authserver.New(db, b.Keys, b.Config, log)
	b.Broker = broker.New(db, b.Keys, b.OAuth, b.Config, log)
	b.Broker.TabCatalogs = b.TabCatalogs
	b.Guard.VerifyAccessToken, b.Guard.CheckPossession = b.Broker.Verify, b.OAuth.CheckPossession
	writer := groupcommit.NewWriter(db) // One for both, so that a command and its audit row share a commit.
	b.Audit = audit.New(db, writer, b.Keys, b.Config, log)
	b.OAuth.OnRevoke = func(ctx context.Context, clientID, grantID, why string) {
		record := b.Audit.Begin(ctx, access.Principal{Subject: authserver.OwnerSubject, Client: clientID}, "rest", "revoke")
		record.Command, record.Target = why, grantID
		record.End(audit.OK, 0)
	}
	b.Queue = queue.New(db, writer, b.Node, b.Keys, b.Config.Limits)
	b.Guard.VerifyBackupToken = b.Queue.VerifyBackupToken
	b.API = httpapi.New(b.Config, b.Guard, b.Audit, log)
	b.API.IsApproved = b.Registry.HasAdmitted
	b.Streams = delivery.NewHub(b.Node, b.Guard, b.Registry, b.Queue)
	b.Catalogs = tabtools.New(db, b.Queue, b.Config.Limits)
	b.Push = push.New(db, b.Keys, b.Registry, b.Config, log)
	b.Sessions = mcpsession.New(db, b.Node, b.Config.Gateway)
	b.Health = health.New(db, b.Config, log)
	return b, nil
}

// TabCatalogs returns the tools of every tab that can be reached.
func (b *Bridge) TabCatalogs(ctx context.Context) ([]wire.Catalog, error) {
	clients, err := b.Registry.Reachable()
	if err != nil {
		return nil, err
	}
	return b.Catalogs.List(ctx, clients)
}

// Sweep ends and erases what has outlived its time. Any number of instances may run it at once.
func (b *Bridge) Sweep(ctx context.Context) error {
	return errors.Join(
		b.Queue.Sweep(ctx), b.Registry.Sweep(ctx), b.Audit.Sweep(ctx), b.Sessions.Sweep(ctx), b.OAuth.Sweep(ctx),
		b.Broker.Sweep(ctx), b.Guard.Sweep(ctx), throttle.New(b.DB).Sweep(ctx),
	)
}
