// Package bridge joins the other packages into one instance of the server, and
// owns the few operations that need several of them.
package bridge

import (
	"context"
	"errors"
	"log/slog"

	"github.com/tabwire/tabwire/shared/api/health"
	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/auth/oauth"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/broker"
	"github.com/tabwire/tabwire/shared/db/groupcommit"
	"github.com/tabwire/tabwire/shared/db/keyring"
	"github.com/tabwire/tabwire/shared/db/notify"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/db/settings"
	"github.com/tabwire/tabwire/shared/db/throttle"
	"github.com/tabwire/tabwire/shared/mcp/sessions"
	"github.com/tabwire/tabwire/shared/tabs/push"
	"github.com/tabwire/tabwire/shared/tabs/queue"
	"github.com/tabwire/tabwire/shared/tabs/registry"
	"github.com/tabwire/tabwire/shared/tabs/streams"
	"github.com/tabwire/tabwire/shared/tabs/tools"
)

// Bridge is everything that a function needs. It runs nothing in the
// background unless a request, or the runner, holds its Node.
type Bridge struct {
	Config   config.Config
	DB       *postgres.DB
	Log      *slog.Logger
	API      *httpapi.API
	Node     *notify.Node
	Guard    *access.Guard
	Registry *registry.Registry
	Queue    *queue.Queue
	Streams  *streams.Hub
	Catalogs *tools.Catalogs
	Push     *push.Service
	Keys     *keyring.Keyring
	Settings *settings.Table
	Audit    *audit.Trail
	OAuth    *oauth.Server
	Sessions *sessions.Store
	Broker   *broker.Broker
	Health   *health.Monitor
}

// Open returns an instance on a database that has been migrated.
func Open(ctx context.Context, db *postgres.DB, configured config.Config, log *slog.Logger) (b *Bridge, err error) {
	b = &Bridge{Config: configured, DB: db, Log: log, Node: notify.NewNode(db, configured.Timing.Poll, log), Registry: registry.New(db, configured.Limits)}
	if b.Keys, err = keyring.Open(ctx, db, configured.MasterKey); err != nil {
		return nil, err
	}
	if b.Settings, err = settings.Open(ctx, db, &b.Config); err != nil {
		return nil, err
	}
	if b.Guard, err = access.NewGuard(ctx, db, b.Keys, b.Config); err != nil {
		return nil, err
	}
	b.OAuth = oauth.New(db, b.Keys, b.Config, log)
	b.Broker = broker.New(db, b.Keys, b.OAuth, b.Config, log)
	b.Broker.TabCatalogs = b.TabCatalogs
	b.Guard.VerifyAccessToken, b.Guard.CheckPossession = b.Broker.Verify, b.OAuth.CheckPossession
	writer := groupcommit.NewWriter(db) // One for both, so that a command and its audit row share a commit.
	b.Audit = audit.New(db, writer, b.Keys, b.Config, log)
	b.OAuth.OnRevoke = func(ctx context.Context, clientID, grantID, why string) {
		record := b.Audit.Begin(ctx, access.Principal{Subject: oauth.OwnerSubject, App: clientID}, "rest", "revoke")
		record.Command, record.Target = why, grantID
		record.End(audit.OK, 0)
	}
	b.Queue = queue.New(db, writer, b.Node, b.Keys, b.Config.Limits)
	b.Guard.VerifyBackupToken = b.Queue.VerifyBackupToken
	b.API = httpapi.New(b.Config, b.Guard, b.Audit, log)
	b.API.IsApproved = b.Registry.HasAdmitted
	b.Streams = streams.NewHub(b.Node, b.Guard, b.Registry, b.Queue, b.Config.Timing)
	b.Catalogs = tools.New(db, b.Queue, b.Config.Limits)
	b.Push = push.New(db, b.Keys, b.Registry, b.Config, log)
	b.Sessions = sessions.New(db, b.Node, b.Config.Gateway)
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
