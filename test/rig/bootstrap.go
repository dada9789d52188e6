package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// allLambdas is a package that exists only in an overlay. Its program is every Lambda function at once, and
// runs the one whose name it was started under. One link is much quicker than one for each function.
const allLambdas = "test/rig/alllambdas"

const allLambdasSource = `package main

import (
	"os"
	"path/filepath"
%s)

func main() {
	map[string]func(){%s}[filepath.Base(os.Args[0])]()
}
`

// bootstrap returns the path of a Lambda function's program. With TABWIRE_TEST_TARGET
// set it is the function's own program, and otherwise a link to [allLambdas].
func bootstrap(t testing.TB, name string) string {
	t.Helper()
	if target != TargetRunner {
		return Binary(t, "functions/"+name+"/lambda")
	}
	program := Binary(t, allLambdas)
	link := filepath.Join(filepath.Dir(program), name)
	if err := os.Symlink(filepath.Base(program), link); err != nil && !errors.Is(err, fs.ErrExist) {
		t.Fatal(err)
	}
	return link
}

var (
	packageMain = regexp.MustCompile(`(?m)^package main$`)
	funcMain    = regexp.MustCompile(`(?m)^func main\(`)
)

// writeLambdasOverlay writes an overlay for `go build` in which [allLambdas] can import each function's main.
func writeLambdasOverlay(root string) (path string, err error) {
	mains, _ := filepath.Glob(filepath.Join(root, "functions", "*", "lambda", "main.go"))
	sources := map[string]string{}
	var imports, table strings.Builder
	for _, file := range mains {
		source, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		source = packageMain.ReplaceAll(source, []byte("package program"))
		sources[file] = string(funcMain.ReplaceAll(source, []byte("func Main(")))
		name := filepath.Base(filepath.Dir(filepath.Dir(file)))
		fmt.Fprintf(&imports, "\t%s %q\n", name, module+"functions/"+name+"/lambda")
		fmt.Fprintf(&table, "%q: %[1]s.Main, ", name)
	}
	sources[filepath.Join(root, allLambdas, "main.go")] = fmt.Sprintf(allLambdasSource, &imports, &table)
	return writeOverlay(sources)
}

// writeOverlay takes the content of each file by its path. It writes to the tests' temp folder.
func writeOverlay(sources map[string]string) (path string, err error) {
	dir, err := os.MkdirTemp("", "overlay")
	if err != nil {
		return "", err
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for file, source := range sources {
		replacement := filepath.Join(dir, fmt.Sprint(len(overlay.Replace), ".go"))
		if err := os.WriteFile(replacement, []byte(source), 0o600); err != nil {
			return "", err
		}
		overlay.Replace[file] = replacement
	}
	content, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, content, 0o600)
}
