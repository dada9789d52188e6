package rig

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/jackc/pgx/v5"
)

// PrivatePostgresProbe returns a function that reports whether the data folder's current Postgres still answers.
func PrivatePostgresProbe(t testing.TB, dataDir string) func() bool {
	t.Helper()
	pidFile, err := os.ReadFile(filepath.Join(dataDir, "postgres", "postmaster.pid"))
	if err != nil {
		t.Fatal(err)
	}
	return func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+strings.Split(string(pidFile), "\n")[3])
		return err == nil && conn.Close() == nil
	}
}

// SQL runs a statement on the server's database, to stand in for the passing
// of time or to see what is stored. It returns the rows, as text.
func (s *Server) SQL(statement string, args ...any) []string {
	s.t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.DatabaseURL)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	// No named statement, for PgBouncer.
	rows, _ := conn.Query(ctx, statement, append([]any{pgx.QueryExecModeCacheDescribe}, args...)...)
	texts, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		values, err := row.Values()
		return strings.TrimSpace(fmt.Sprintln(values...)), err
	})
	if err != nil {
		s.t.Fatalf("%s: %v", statement, err)
	}
	return texts
}

// AddAudit stands in for many calls by the subject "load", all at one moment.
func (s *Server) AddAudit(at time.Time, count int, outcome string, latencyMs int) {
	s.SQL(`INSERT INTO audit (id, via, subject, client, acting_subject, acting_client, tool, command, target,
		command_id, arguments_hash, outcome, latency_ms, size)
		SELECT $1 || lpad(($4::int::bigint * 100000 + n)::text, 16, '0'), 'mcp', 'load', '', '', '', 'greet', '', '',
			'', '', $3, $4, 0
		FROM generate_series(1, $2::int) n`, ulid.MustNew(ulid.Timestamp(at), nil).String()[:10], count, outcome,
		latencyMs)
}
