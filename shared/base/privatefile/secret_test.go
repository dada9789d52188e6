//go:build unix

package privatefile

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestConcurrentCallersGetTheSameSecret(t *testing.T) {
	dir := t.TempDir()
	values := make([]string, 16)
	var missed, done sync.WaitGroup
	missed.Add(len(values))
	generate := func() string {
		missed.Done()
		missed.Wait() // Wait until every goroutine has found the file missing.
		return rand.Text()
	}
	for i := range values {
		done.Go(func() {
			value, err := Secret(dir, "token", generate)
			if err != nil {
				t.Error(err)
			}
			values[i] = value
		})
	}
	done.Wait()

	kept, err := Secret(dir, "token", rand.Text)
	must(t, err)
	for _, value := range values {
		if value != kept {
			t.Errorf("got %q, but %q was kept", value, kept)
		}
	}
	if info, err := os.Stat(filepath.Join(dir, "token")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v; want 0600", info, err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("temporary files were left behind: %v", entries)
	}
}

func TestSecretWrittenByHand(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "token")

	must(t, os.WriteFile(path, []byte(" mine\r\n"), 0o600))
	if got, err := Secret(dir, "token", rand.Text); got != "mine" || err != nil {
		t.Errorf("got %q, %v; want mine", got, err)
	}

	must(t, os.WriteFile(path, []byte("\n"), 0o600))
	if _, err := Secret(dir, "token", rand.Text); err == nil || !strings.Contains(err.Error(), path+" is empty") {
		t.Errorf("empty file: got %v", err)
	}
}
