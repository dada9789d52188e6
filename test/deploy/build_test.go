//go:build slow

package deploy_test

import (
	"debug/buildinfo"
	"debug/elf"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
)

func checkBootstrap(t *testing.T, dir, function, arch string) {
	t.Helper()
	path := filepath.Join(dir, "bootstrap")
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if want := module + "functions/" + function + "/lambda"; info.Path != want {
		t.Errorf("%s is %s, want %s", path, info.Path, want)
	}
	for key, value := range map[string]string{
		"GOOS": "linux", "GOARCH": arch, "-tags": "lambda.norpc", "-trimpath": "true",
	} {
		if !slices.Contains(info.Settings, debug.BuildSetting{Key: key, Value: value}) {
			t.Errorf("%s was not built with %s=%s", path, key, value)
		}
	}
	binary, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	if binary.Section(".interp") != nil || binary.Section(".symtab") != nil {
		t.Errorf("%s is not static and stripped", path)
	}
}

func TestMakeBuild(t *testing.T) {
	need(t, "make", "apt-get install make")
	dir := t.TempDir()
	run(t, "make", "build", "BUILD_DIR="+dir)
	for _, name := range lambdas(t) {
		checkBootstrap(t, filepath.Join(dir, name), name, "arm64")
	}
}

func TestSAMBuildTargetServesAWSAndThisMachine(t *testing.T) {
	need(t, "make", "apt-get install make")
	artifacts, local := filepath.Join(t.TempDir(), "with space"), t.TempDir()
	run(t, "make", "build-WebFunction", "ARTIFACTS_DIR="+artifacts, "SAM_LOCAL_DIR="+local)
	checkBootstrap(t, artifacts, "web", "arm64")
	checkBootstrap(t, filepath.Join(local, "WebFunction"), "web", runtime.GOARCH)
}
