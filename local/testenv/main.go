package testenv

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
)

// inMain is set before the first test starts.
var inMain bool

var atExit struct {
	sync.Mutex
	cleanups []func() error
}

// Main is the whole TestMain of a package that uses a database or the rig:
//
//	func TestMain(m *testing.M) { testenv.Main(m) }
//
// It gives the tests a temp folder of their own, and removes it afterwards. A runner
// in this process therefore never replaces the token file of the developer's runner.
func Main(m *testing.M) {
	inMain = true
	if err := useOwnTempDir(); err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		os.Exit(1)
	}
	code := m.Run()
	for _, cleanup := range slices.Backward(atExit.cleanups) {
		if err := cleanup(); err != nil {
			fmt.Fprintln(os.Stderr, "testenv:", err)
			code = max(code, 1)
		}
	}
	os.Exit(code)
}

// AtExit has [Main] call cleanup after the last test, for something that the tests share.
func AtExit(cleanup func() error) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.cleanups = append(atExit.cleanups, cleanup)
}

func useOwnTempDir() error {
	dir, err := os.MkdirTemp("", "tw") // A short name, because the paths of Unix sockets are limited.
	if err != nil {
		return err
	}
	AtExit(func() error { return os.RemoveAll(dir) })
	// Under root, PostgreSQL runs as another user, who must pass through. Windows reads TMP.
	return errors.Join(os.Chmod(dir, 0o711), os.Setenv("TMPDIR", dir), os.Setenv("TMP", dir))
}
