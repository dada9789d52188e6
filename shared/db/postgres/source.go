package postgres

import (
	"context"
	"net"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Source supplies a database URL. It is asked again after a connection or a
// login has been refused, which is how a new port or a rotated password is picked up.
type Source func(context.Context) (string, error)

// Fixed is the source of a URL that does not change. An empty URL has none.
func Fixed(url string) Source {
	if url == "" {
		return nil
	}
	return func(context.Context) (string, error) { return url, nil }
}

// login keeps the connection settings from a source up to date.
type login struct {
	setting string
	source  Source
	refused atomic.Bool

	mu     sync.Mutex // guards latest
	latest *pgx.ConnConfig
}

// config returns a copy of the latest connection settings.
func (l *login) config(ctx context.Context) (*pgx.ConnConfig, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest == nil || l.refused.Load() {
		url, err := l.source(ctx)
		if err != nil && l.latest != nil { // Connecting with the old settings then reports the outage.
			return l.latest.Copy(), nil
		}
		if err != nil {
			return nil, err
		}
		config, err := Parse(l.setting, url)
		if err != nil {
			return nil, err
		}
		onPgError := config.OnPgError
		config.OnPgError = func(conn *pgconn.PgConn, refusal *pgconn.PgError) bool {
			if refusal.Code == "28P01" || refusal.Code == "28000" { // The password or the user is wrong.
				l.refused.Store(true)
			}
			return onPgError(conn, refusal)
		}
		dial := config.DialFunc
		config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if err != nil {
				l.refused.Store(true)
			}
			return conn, err
		}
		l.latest = config
		l.refused.Store(false)
	}
	return l.latest.Copy(), nil
}

// apply is the pool's hook before each new connection.
func (l *login) apply(ctx context.Context, next *pgx.ConnConfig) error {
	latest, err := l.config(ctx)
	if err == nil {
		next.Config = latest.Config
	}
	return err
}
