// Package rig runs Tabwire for tests as its users do: the server and the CLI as
// real processes on a real Postgres, reached over loopback. It shares no code
// with them, so that it checks the wire rather than our own types.
package rig

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tabwire/tabwire/local/testenv"
)

// Patience bounds every wait for something that should happen. Only a failing test waits it out.
const Patience = 2 * time.Minute

var binDir string

// Main is the whole TestMain of a package that uses the rig.
func Main(m *testing.M) {
	readTarget()
	var err error
	if binDir, err = os.MkdirTemp("", "tabwire-bin-"); err == nil {
		err = os.Chmod(binDir, 0o755) // Some tests run as another user.
	}
	if err != nil {
		panic(err)
	}
	code := testenv.Run(m)
	_ = os.RemoveAll(binDir)
	os.Exit(code)
}

var builds sync.Map // package path → func() (string, error)

// Binary builds one of the module's programs, once, with the race detector if the tests have it.
func Binary(t testing.TB, pkg string) string {
	t.Helper()
	build, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) {
		path := filepath.Join(binDir, pkg, filepath.Base(pkg))
		args := []string{"build", "-o", path, "-tags", "lambda.norpc", "-ldflags", "-w"} // Without debug data it links sooner.
		if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			args = append(args, "-race")
		}
		if out, err := exec.Command("go", append(args, "github.com/tabwire/tabwire/"+pkg)...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", pkg, err, out)
		}
		return path, nil
	}))
	path, err := build.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Eventually waits for a condition that no event announces.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Receive returns the next value of a channel.
func Receive[T any](t testing.TB, what string, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(Patience):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

var (
	firstPort = rand.IntN(10000)
	portsUsed atomic.Int64
)

// FreePort is below the range that the system hands out, so it stays free across a restart.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 1000 {
		port := 20000 + (firstPort+int(portsUsed.Add(1)))%10000
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			_ = listener.Close()
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}

// output collects what a process prints.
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
