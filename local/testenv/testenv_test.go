package testenv_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tabwire/tabwire/local/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func execute(ctx context.Context, url, statement string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

func TestDatabasesAreSeparate(t *testing.T) {
	t.Parallel()
	for range 2 {
		if err := execute(t.Context(), testenv.Database(t), "CREATE TABLE commands ()"); err != nil {
			t.Errorf("in an empty database: %v", err)
		}
		if err := execute(t.Context(), testenv.MigratedDatabase(t),
			"ALTER TABLE commands RENAME TO moved"); err != nil {
			t.Errorf("in a migrated database: %v", err)
		}
	}
}

func TestOwnPostgresComesBackWithItsData_long(t *testing.T) {
	t.Parallel()
	pg := testenv.OwnPostgres(t)
	url := pg.URL()
	if err := execute(t.Context(), url, "CREATE TABLE notes ()"); err != nil {
		t.Fatal(err)
	}
	pg.Stop()
	if execute(t.Context(), url, "SELECT") == nil {
		t.Error("the server answers after Stop")
	}
	pg.Start()
	if err := execute(t.Context(), url, "SELECT FROM notes"); err != nil {
		t.Errorf("after Start: %v", err)
	}
}

type verdict struct {
	testing.TB
	text string
}

func (v *verdict) Skipf(format string, args ...any) { v.text = "skip: " + fmt.Sprintf(format, args...) }
func (v *verdict) Fatalf(format string, args ...any) {
	v.text = "fail: " + fmt.Sprintf(format, args...)
}

func TestMissingFailsOnlyInCI(t *testing.T) {
	for ci, want := range map[string]string{
		"":     "skip: Chromium is missing: install it",
		"true": "fail: Chromium is missing: install it",
	} {
		t.Setenv("CI", ci)
		got := &verdict{TB: t}
		testenv.Missing(got, "Chromium", "install it")
		if got.text != want {
			t.Errorf("CI=%s: got %q, want %q", ci, got.text, want)
		}
	}
}
