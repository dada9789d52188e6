//go:build unix

package launchfile

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestWhatWasThereBeforeMakesNoDifference(t *testing.T) {
	root, victim := filepath.Join(t.TempDir(), "launches"), filepath.Join(t.TempDir(), "victim")
	folder := Folder(root, "one")
	must(t, os.MkdirAll(folder, 0o755), os.WriteFile(victim, []byte("kept"), 0o644),
		os.Symlink(victim, filepath.Join(folder, configName)),
		os.WriteFile(filepath.Join(folder, keysName), nil, 0o644))

	launch := wire.Launch{SessionID: "one", Keys: &wire.LaunchKeys{Ticket: "ticket"}}
	must(t, Write(root, &launch, "tabwire"))
	for path, want := range map[string]string{
		root: "drwx------", folder: "drwx------", *launch.MCPConfigPath: "-rw-------",
		filepath.Join(folder, keysName): "-rw-------",
	} {
		if info, err := os.Lstat(path); err != nil || info.Mode().String() != want {
			t.Errorf("%s is %v, %v: want %s", path, info, err, want)
		}
	}
	if content, _ := os.ReadFile(victim); string(content) != "kept" {
		t.Errorf("the link's target holds %q", content)
	}
	if got := Sessions(root); !slices.Equal(got, []string{"one"}) {
		t.Errorf("the sessions are %v", got)
	}
	must(t, Remove(root, "one"), Remove(root, "one"))
	if got := Sessions(root); got != nil {
		t.Errorf("%v is left", got)
	}
}

func TestNothingIsWrittenOrRemovedElsewhere(t *testing.T) {
	elsewhere, root := t.TempDir(), t.TempDir()
	linkedRoot := filepath.Join(root, "link")
	must(t, os.Symlink(elsewhere, Folder(root, "one")), os.Symlink(elsewhere, linkedRoot),
		os.Mkdir(Folder(elsewhere, "one"), 0o700))
	for _, c := range [][2]string{
		{root, "one"}, {linkedRoot, "one"}, {root, "../" + filepath.Base(elsewhere)}, {root, ""},
	} {
		if err := Write(c[0], &wire.Launch{SessionID: c[1]}, "tabwire"); err == nil {
			t.Errorf("%q was written in %s", c[1], c[0])
		}
		_ = Remove(c[0], c[1])
	}
	if entries, _ := os.ReadDir(elsewhere); len(entries) != 1 {
		t.Errorf("the other folder holds %v", entries)
	}
}
