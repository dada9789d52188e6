package rig

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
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
	current, err := sourceHash(root)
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
	if err := build(root, pkg, path); err != nil {
		return err
	}
	return os.WriteFile(path+".source", current, 0o644)
}

// sourceFolders hold all that a program is built from, besides go.mod and go.sum.
var sourceFolders = []string{"browser", "functions", "local", "migrations", "shared", "test"}

// sourceHash changes whenever a program may need building. It is much quicker than asking `go build`.
func sourceHash(root string) ([]byte, error) {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, runtime.Version())
	addFile := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano())
		return err
	}
	for _, name := range append([]string{"go.mod", "go.sum"}, sourceFolders...) {
		if err := filepath.WalkDir(filepath.Join(root, name), addFile); err != nil {
			return nil, err
		}
	}
	return hex.AppendEncode(nil, hash.Sum(nil)), nil
}

func build(root, pkg, path string) error {
	// Without debug data a program links sooner.
	command := exec.Command("go", "build", "-o", path, "-tags", "lambda.norpc", "-ldflags", "-s -w")
	if hasRaceDetector() {
		command.Args = append(command.Args, "-race")
	}
	if pkg == allLambdas {
		overlay, err := writeLambdasOverlay(root)
		if err != nil {
			return err
		}
		command.Args = append(command.Args, "-overlay", overlay)
	}
	command.Args = append(command.Args, module+pkg)
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", pkg, err, out)
	}
	return nil
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
