package testenv

import (
	"context"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tabwire/tabwire/local/internal/postgres"
	"github.com/tabwire/tabwire/migrations"
)

const (
	statementTimeout = time.Minute
	emptyTemplate    = "template1"
	migratedTemplate = "migrated"
)

var databaseCount atomic.Int64

// sharedPostgres starts the one PostgreSQL that holds all the databases of a test binary.
var sharedPostgres = sync.OnceValues(func() (*postgres.Server, error) {
	dir, err := newDataDir()
	if err != nil {
		return nil, err
	}
	server, err := startPostgres(dir, 0, false)
	if err != nil {
		return nil, err
	}
	AtExit(server.Stop)
	return server, nil
})

var createMigratedTemplate = sync.OnceValue(func() error {
	address, err := createDatabase(migratedTemplate, emptyTemplate)
	if err != nil {
		return err
	}
	return migrations.Apply(context.Background(), address)
})

// Database returns the URL of a new, empty database. It is removed when the test binary ends.
func Database(t testing.TB) string {
	t.Helper()
	needSharedPostgres(t)
	return copyOf(t, emptyTemplate)
}

// MigratedDatabase is [Database] with every migration applied, which is quicker than applying them.
func MigratedDatabase(t testing.TB) string {
	t.Helper()
	needSharedPostgres(t)
	if err := createMigratedTemplate(); err != nil {
		t.Fatal(err)
	}
	return copyOf(t, migratedTemplate)
}

func needSharedPostgres(t testing.TB) {
	t.Helper()
	if !inMain {
		t.Fatal("this package needs: func TestMain(m *testing.M) { testenv.Main(m) }")
	}
	NeedPostgres(t)
}

func copyOf(t testing.TB, template string) string {
	t.Helper()
	address, err := createDatabase(fmt.Sprintf("test_%d", databaseCount.Add(1)), template)
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func createDatabase(name, template string) (address string, err error) {
	server, err := sharedPostgres()
	if err != nil {
		return "", err
	}
	if err := copyDatabase(server.URL(), name, template); err != nil {
		return "", err
	}
	parsed, err := url.Parse(server.URL())
	if err != nil {
		return "", err
	}
	parsed.Path = "/" + name
	return parsed.String(), nil
}

func copyDatabase(address, name, template string) error {
	ctx, cancel := context.WithTimeout(context.Background(), statementTimeout)
	defer cancel()
	conn, err := pgconn.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	statement := "CREATE DATABASE " + name + " TEMPLATE " + template
	// Copying the files takes half the time of the default since PostgreSQL 15. Older versions always copy them.
	var major int
	if _, err := fmt.Sscanf(conn.ParameterStatus("server_version"), "%d", &major); err == nil && major >= 15 {
		statement += " STRATEGY FILE_COPY"
	}
	if err := conn.Exec(ctx, statement).Close(); err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	return nil
}
