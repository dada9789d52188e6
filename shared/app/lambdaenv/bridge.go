package lambdaenv

import (
	"cmp"
	"context"
	"net/http"
	"sync"

	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// poolSize is small because every concurrent request is a process with a pool of its own.
const poolSize = 2

// Serve is the whole main of a function that has routes and needs the database.
func Serve(function routes.Function, handler func(*bridge.Bridge) http.Handler) {
	e := Load()
	e.ServeHTTP(function, func(ctx context.Context) (http.Handler, error) {
		b, err := e.OpenBridge(ctx)
		if err != nil {
			return nil, err
		}
		return handler(b), nil
	})
}

// OpenBridge fetches the secrets and opens the database.
func (e *Env) OpenBridge(ctx context.Context) (*bridge.Bridge, error) {
	settings, vault := e.Config, newSecrets()
	options := postgres.Options{MaxConns: poolSize, URL: vault.databaseURL("TABWIRE_DATABASE_URL", settings.DatabaseURL)}
	if settings.ListenDatabaseURL != "" {
		options.ListenURL = vault.databaseURL("TABWIRE_LISTEN_DATABASE_URL", settings.ListenDatabaseURL)
	}

	secrets := []struct {
		setting string
		value   *string
	}{
		{"TABWIRE_MASTER_KEY", &settings.MasterKey}, {"TABWIRE_CONTROL_TOKEN", &settings.ControlToken},
		{"TABWIRE_SERVICE_TOKEN", &settings.ServiceToken}, {"TABWIRE_PASSWORD", &settings.Password},
		{"TABWIRE_BROKER_CLIENT_SECRET", &settings.Broker.ClientSecret},
	}
	failures := make([]error, len(secrets))
	var fetching sync.WaitGroup
	for i, secret := range secrets {
		fetching.Go(func() { *secret.value, failures[i] = vault.value(ctx, secret.setting, *secret.value) })
	}
	db, err := postgres.Open(ctx, options)
	fetching.Wait()

	var b *bridge.Bridge
	err = cmp.Or(append(failures, err)...)
	if err == nil {
		b, err = bridge.Open(ctx, db, settings, e.Log)
	}
	if err != nil {
		e.Log.WarnContext(ctx, "cannot start yet", "error", err)
		if db != nil {
			db.Close()
		}
	}
	return b, err
}

// DatabaseURL fetches the database's URL alone.
func (e *Env) DatabaseURL(ctx context.Context) (string, error) {
	return newSecrets().databaseURL("TABWIRE_DATABASE_URL", e.Config.DatabaseURL)(ctx)
}
