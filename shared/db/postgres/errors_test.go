package postgres

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
)

func TestClosedPoolIsAnOutageThatStoredNothing(t *testing.T) {
	pool, err := pgxpool.New(t.Context(), "postgres://127.0.0.1:1/never-dialled")
	if err != nil {
		t.Fatal(err)
	}
	pool.Close()
	if _, err := pool.Exec(t.Context(), "SELECT"); !Unavailable(err) || InDoubt(err) {
		t.Errorf("%v: unavailable %v, in doubt %v", err, Unavailable(err), InDoubt(err))
	}
}
