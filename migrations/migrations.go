// Package migrations has the database schema. A released migration is never
// edited, and new ones only add, so that the previous release keeps running
// during an upgrade.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/tabwire/tabwire/shared/db/postgres"
)

//go:embed *.sql
var files embed.FS

// lockID spells "tabwire" in ASCII.
const lockID = 0x74616277697265

// Apply brings the database up to date. Any number of processes may call it at once.
func Apply(ctx context.Context, databaseURL string) (err error) {
	config, err := postgres.Parse("TABWIRE_DATABASE_URL", databaseURL)
	if err != nil {
		return err
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // This mode works through a pooler too.
	db := stdlib.OpenDB(*config)
	defer func() { err = errors.Join(err, db.Close()) }()

	// The lock belongs to a transaction on its own connection, because a
	// session's lock, which goose would take, does not survive a pooler.
	lock, err := db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("connect to the database: %w", err)
	}
	defer func() { _ = lock.Rollback() }()
	if _, err := lock.ExecContext(ctx, "SELECT pg_advisory_xact_lock($1)", int64(lockID)); err != nil {
		return fmt.Errorf("lock the database for migration: %w", err)
	}

	provider, err := goose.NewProvider(goose.DialectPostgres, db, files, goose.WithTableName("tabwire_migrations"))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	if err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}
