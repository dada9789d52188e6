package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/tabwire/tabwire/local/internal/postgres"
)

// Postgres is a server that one test may stop and start, to stage an outage.
// Call its methods from the test's own goroutine.
type Postgres struct {
	t       testing.TB
	dir     string
	durable bool
	server  *postgres.Server
}

// OwnPostgres starts a PostgreSQL for this test alone and removes it afterwards.
func OwnPostgres(t testing.TB) *Postgres {
	t.Helper()
	return ownPostgres(t, false)
}

// DurablePostgres is [OwnPostgres] with a runner's settings, fsync among them.
func DurablePostgres(t testing.TB) *Postgres {
	t.Helper()
	return ownPostgres(t, true)
}

func ownPostgres(t testing.TB, durable bool) *Postgres {
	t.Helper()
	NeedPostgres(t)
	p := &Postgres{t: t, dir: DataDir(t), durable: durable}
	p.start(0)
	t.Cleanup(p.Stop)
	return p
}

// URL names an empty database. It stays the same across Stop and Start.
func (p *Postgres) URL() string { return p.server.URL() }

// Stop closes all connections and returns once the server has exited.
func (p *Postgres) Stop() {
	p.t.Helper()
	if err := p.server.Stop(); err != nil {
		p.t.Fatal(err)
	}
}

// Crash ends all of the server's processes at once, with no checkpoint, so that
// the next Start must recover from the write-ahead log.
func (p *Postgres) Crash() {
	p.t.Helper()
	postmaster, err := p.postmaster()
	if err != nil {
		p.t.Fatalf("find PostgreSQL: %v", err)
	}
	if err := postmaster.Signal(syscall.SIGQUIT); err != nil {
		p.t.Fatalf("crash PostgreSQL: %v", err)
	}
	for postmaster.Signal(syscall.Signal(0)) == nil { // Stop's own signal must not overtake ours.
		time.Sleep(time.Millisecond)
	}
	p.Stop()
}

func (p *Postgres) postmaster() (*os.Process, error) {
	content, err := os.ReadFile(filepath.Join(p.dir, "postgres", "postmaster.pid"))
	if err != nil {
		return nil, err
	}
	var pid int
	if _, err := fmt.Sscan(string(content), &pid); err != nil {
		return nil, err
	}
	return os.FindProcess(pid)
}

// Start brings a stopped server back, with the same port and data, and returns
// once it accepts connections.
func (p *Postgres) Start() {
	p.t.Helper()
	p.start(p.server.Port())
}

func (p *Postgres) start(port int) {
	p.t.Helper()
	server, err := startPostgres(p.dir, port, p.durable)
	if err != nil {
		p.t.Fatal(err)
	}
	p.server = server
}
