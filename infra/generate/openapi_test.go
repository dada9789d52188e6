package main

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"github.com/tabwire/tabwire/shared/api/routes"
)

func readOpenAPI(t *testing.T) []byte {
	t.Helper()
	t.Chdir("../..")
	content, err := os.ReadFile(openAPIPath)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func load(t *testing.T, content []byte) (*openapi3.T, error) {
	loaded, err := openapi3.NewLoader().LoadFromData(content)
	if err != nil {
		return nil, err
	}
	return loaded, loaded.Validate(t.Context())
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	t.Chdir("../..")
	for path, generate := range outputs {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		fresh, err := generate()
		if err != nil {
			t.Fatal(err)
		}
		if difference := cmp.Diff(string(content), string(fresh)); difference != "" {
			t.Errorf("%s is stale: run make generate\n%s", path, difference)
		}
	}
}

func TestFileIsValidOpenAPI(t *testing.T) {
	content := readOpenAPI(t)
	if loaded, err := load(t, content); err != nil || !loaded.IsOpenAPI31OrLater() {
		t.Fatalf("it is not valid OpenAPI 3.1: %v", err)
	}
	// Check that the validator would notice a mistake.
	for right, wrong := range map[string]string{
		`"listClients"`:    `"listDevices"`,
		`"in":"path"`:      `"in":"query"`,
		`schemas/Client"`:  `schemas/Nothing"`,
		`"type":"boolean"`: `"type":"flag"`,
	} {
		if _, err := load(t, bytes.Replace(content, []byte(right), []byte(wrong), 1)); err == nil {
			t.Errorf("the validator accepts %s in place of %s", wrong, right)
		}
	}
}

func TestRoutesAndScopesAreThoseOfTheTable(t *testing.T) {
	loaded, err := load(t, readOpenAPI(t))
	if err != nil {
		t.Fatal(err)
	}
	want, got := map[string]string{}, map[string]string{}
	for _, route := range routes.Table {
		want[route.Pattern()] = string(route.Scope)
		if route.Scope == routes.Open || route.Scope == routes.Public {
			want[route.Pattern()] = ""
		}
	}
	for path, item := range loaded.Paths.Map() {
		for method, op := range item.Operations() {
			var scopes []string
			for _, requirement := range *op.Security {
				for scheme, needed := range requirement {
					scopes = append(scopes, needed...)
					if loaded.Components.SecuritySchemes[scheme] == nil {
						t.Errorf("%s %s names the unknown scheme %s", method, path, scheme)
					}
				}
			}
			got[method+" "+path] = strings.Join(slices.Compact(scopes), " or ")
			if op.OperationID == "" || op.Summary == "" {
				t.Errorf("%s %s needs an id and a summary", method, path)
			}
		}
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("run make generate (-table +description):\n%s", difference)
	}
}
