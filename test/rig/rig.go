// Package rig runs Tabwire for tests, on a real Postgres, and calls it over loopback as its users do.
// Its clients use none of the product's types, so that tests check what is on the wire.
//
// [Start] gives a server for a test that holds on every kind of deployment, and [Runner] or [Lambda]
// one for a test that does not. A runner runs inside the test's process, unless [Options] needs a real one.
package rig

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/tabwire/tabwire/local/testenv"
)

// Timeout bounds every wait for something that should happen. Only a failing test waits this long.
const Timeout = time.Minute

// Main is the whole TestMain of a package that uses the rig. It is the same as [testenv.Main].
func Main(m *testing.M) { testenv.Main(m) }

// Root is the module's folder.
func Root(t testing.TB) string {
	t.Helper()
	root, err := findRoot()
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func findRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("no go.mod above the test's folder")
}

// Eventually waits for a condition that no event announces.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Timeout)
	// The pauses grow, so that a short wait ends soon and a long one costs little.
	for pause := 5 * time.Millisecond; !holds(); pause = min(pause*3/2, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// Receive returns the next value of a channel.
func Receive[T any](t testing.TB, what string, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(Timeout):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

// output collects what a server or a program prints.
type output struct {
	mu     sync.Mutex
	text   bytes.Buffer
	marked int
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (o *output) mark() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.marked = o.text.Len()
}

func (o *output) sinceMark() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()[o.marked:]
}
