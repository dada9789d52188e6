package rig

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

const module = "github.com/tabwire/tabwire/"

var builds sync.Map // package path → func() (string, error)

// Binary returns the path of one of the module's programs, with the race detector if the tests have it.
// Programs are kept in build/test, where all test binaries share them, until the source changes.
func Binary(t testing.TB, pkg string) string {
	t.Helper()
	root := Root(t)
	folder := filepath.Join(root, "build", "test")
	if hasRaceDetector() {
		folder += "-race"
	}
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) {
		path := filepath.Join(folder, pkg, filepath.Base(pkg))
		return path, buildIfStale(root, pkg, path)
	}))
	path, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func buildIfStale(root, pkg, path string) error {
	current, err := sourceHash()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()

	built, _ := os.ReadFile(path + ".source")
	if _, err := os.Stat(path); err == nil && bytes.Equal(built, current) {
		return nil
	}
	flags := []string{"-ldflags", "-s -w", "-o", path} // Without debug data a program links sooner.
	if pkg == allLambdas {
		overlay, err := writeLambdasOverlay(root)
		if err != nil {
			return err
		}
		flags = append(flags, "-overlay", overlay)
	}
	if _, err := goTool("build", append(flags, module+pkg)...); err != nil {
		return err
	}
	return os.WriteFile(path+".source", current, 0o644)
}

// sourceHash covers the source of every program. One listing costs much less than asking `go build` about each.
var sourceHash = sync.OnceValues(func() ([]byte, error) {
	ids, err := goTool("list", "-deps", "-export", "-f", "{{.BuildID}}",
		module+"functions/...", module+"local/...", module+"test/lambdalocal", module+"test/bench/baseline")
	return fmt.Appendf(nil, "%x", sha256.Sum256(ids)), err
})

func goTool(verb string, args ...string) ([]byte, error) {
	command := exec.Command("go", verb, "-tags", "lambda.norpc", "-buildvcs=false")
	if hasRaceDetector() {
		command.Args = append(command.Args, "-race")
	}
	command.Args = append(command.Args, args...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	return out, nil
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
