// Package node finds Node.js, and the npm packages that tests run with it.
package node

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tabwire/tabwire/local/testenv"
	"github.com/tabwire/tabwire/test/rig"
)

// Find returns the path of Node.js, which must be of that major version or a later one.
// TABWIRE_TEST_NODE takes the place of the one on the PATH.
func Find(t testing.TB, oldest int) string {
	t.Helper()
	const howToGet = "install it (micromamba install -c conda-forge nodejs), " +
		"and put it on the PATH or name it in TABWIRE_TEST_NODE"
	path, major, err := probe(cmp.Or(os.Getenv("TABWIRE_TEST_NODE"), "node"))
	if err == nil && major < oldest {
		err = fmt.Errorf("%s is version %d", path, major)
	}
	if err != nil {
		testenv.Missing(t, fmt.Sprintf("Node.js %d or later", oldest), fmt.Sprintf("%s (%v)", howToGet, err))
	}
	return path
}

func probe(name string) (path string, major int, err error) {
	path, err = exec.LookPath(name)
	if err != nil {
		return "", 0, err
	}
	version, err := exec.Command(path, "--version").Output()
	if err != nil {
		return "", 0, err
	}
	_, err = fmt.Sscanf(string(version), "v%d.", &major)
	return path, major, err
}

// Package returns the folder of an npm package, which must be installed in the exact version that package.json names.
func Package(t testing.TB, name string) string {
	t.Helper()
	root := rig.Root(t)
	project, err := readManifest(root)
	pinned := project.DevDependencies[name]
	if pinned == "" {
		t.Fatalf("package.json does not name %s (%v)", name, err)
	}
	folder := filepath.Join(root, "node_modules", name)
	if installed, err := readManifest(folder); err != nil || installed.Version != pinned {
		testenv.Missing(t, name+" "+pinned, "run npm ci in "+root)
	}
	return folder
}

type manifest struct {
	Version         string
	DevDependencies map[string]string
}

func readManifest(folder string) (m manifest, err error) {
	content, err := os.ReadFile(filepath.Join(folder, "package.json"))
	if err != nil {
		return manifest{}, err
	}
	err = json.Unmarshal(content, &m)
	return m, err
}
