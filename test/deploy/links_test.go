package deploy_test

import (
	"slices"
	"strings"
	"testing"
)

func dependencies(t *testing.T, program string) []string {
	t.Helper()
	return strings.Fields(run(t, "go", "list", "-deps", "-tags", "lambda.norpc", program))
}

func TestLambdasLinkOnlyWhatTheyUse(t *testing.T) {
	t.Parallel()
	for _, name := range lambdas(t) {
		unwanted := []string{"github.com/spf13/cobra", "github.com/coder/websocket", "github.com/pion/",
			"github.com/prometheus/", module + "local"}
		if name != "migrate" {
			unwanted = append(unwanted, "github.com/pressly/goose")
		}
		for _, pkg := range dependencies(t, "./functions/"+name+"/lambda") {
			if slices.ContainsFunc(unwanted, func(prefix string) bool { return strings.HasPrefix(pkg, prefix) }) {
				t.Errorf("%s links %s", name, pkg)
			}
		}
	}
}

func TestDockerfileHasWhatTheRunnerNeeds(t *testing.T) {
	t.Parallel()
	context := strings.Fields(read(t, root+"/.dockerignore"))
	for _, pkg := range dependencies(t, "./local/tabwire") {
		path, ours := strings.CutPrefix(pkg, module)
		if folder, _, _ := strings.Cut(path, "/"); ours && !slices.Contains(context, "!"+folder) {
			t.Errorf(".dockerignore leaves out %s", path)
		}
	}
	version := strings.Split(strings.TrimSpace(run(t, "go", "list", "-m", "-f", "{{.GoVersion}}")), ".")
	image := "golang:" + version[0] + "." + version[1] + " "
	if !strings.Contains(read(t, root+"/infra/Dockerfile"), image) {
		t.Errorf("the Dockerfile does not build with %s, as go.mod asks", image)
	}
}
