package rig

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/local/testenv"
	"github.com/tabwire/tabwire/test/internal/lambdadouble"
)

// Target is a kind of deployment. TABWIRE_TEST_TARGET says which one [Start] starts.
type Target string

// The targets.
const (
	TargetRunner   Target = "runner"
	TargetLambda   Target = "lambda"
	TargetSAMLocal Target = "sam-local"
)

var target = TargetRunner

func readTarget() {
	if name := os.Getenv("TABWIRE_TEST_TARGET"); name != "" {
		target = Target(name)
	}
	if !slices.Contains([]Target{TargetRunner, TargetLambda, TargetSAMLocal}, target) {
		panic("TABWIRE_TEST_TARGET must be runner, lambda or sam-local")
	}
}

// OnRunner reports whether [Start] gives a runner.
func OnRunner() bool { return target == TargetRunner }

// FirstPassOnly skips a test that chooses its own deployment, where it would only be repeated.
func FirstPassOnly(t testing.TB) {
	t.Helper()
	if target != TargetRunner {
		t.Skip("it does not depend on TABWIRE_TEST_TARGET, and runs when that is not set")
	}
}

// NeedStreams skips a test that counts on a tab having one lasting stream, where it has a series of polls.
func NeedStreams(t testing.TB) {
	t.Helper()
	if target == TargetSAMLocal {
		t.Skip("sam local start-api cannot hold a stream")
	}
}

// Root is the module's folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		dir = filepath.Dir(dir)
	}
	t.Fatal("no go.mod above the test's folder")
	return ""
}

// Bootstrap builds a function's program.
func Bootstrap(t testing.TB, name string) string {
	t.Helper()
	return Binary(t, "functions/"+name+"/lambda")
}

// Lambda deploys template.yaml on the double, for a test of what only Lambda does.
func Lambda(t testing.TB, options Options) *Server {
	t.Helper()
	FirstPassOnly(t)
	return startLambda(t, options, TargetLambda)
}

// SAMLocal is [Lambda] as under `sam local start-api`.
func SAMLocal(t testing.TB, options Options) *Server {
	t.Helper()
	FirstPassOnly(t)
	return startLambda(t, options, TargetSAMLocal)
}

func startLambda(t testing.TB, options Options, kind Target) *Server {
	t.Helper()
	s := &Server{Target: kind, t: t, options: options, Home: t.TempDir(), DatabaseURL: options.DatabaseURL, output: &output{}}
	s.Replies = watchReplies(t)
	if s.DatabaseURL == "" {
		s.DatabaseURL = testenv.Database(t)
	}
	settings := map[string]string{"TABWIRE_DATABASE_URL": s.DatabaseURL}
	for _, setting := range options.Env {
		name, value, _ := strings.Cut(setting, "=")
		settings[name] = value
	}
	if options.Bootstrap == nil {
		options.Bootstrap = func(name string) string { return Bootstrap(t, name) }
	}
	stack, err := lambdadouble.Start(lambdadouble.Options{
		Template: filepath.Join(Root(t), "template.yaml"), Bootstrap: options.Bootstrap,
		Settings: settings, SAMLocal: kind == TargetSAMLocal, Timeouts: options.Timeouts, Log: s.output,
	})
	if err != nil {
		t.Fatalf("%v\n%s", err, s.Output())
	}
	key := stack.Secret("TABWIRE_MASTER_KEY")
	s.Stack, s.URL, s.Token = stack, stack.URL, stack.Secret("TABWIRE_CONTROL_TOKEN")
	t.Cleanup(func() {
		stack.Close()
		s.checkOutput(key, lambdadouble.Failure)
	})
	address, _ := url.Parse(s.URL)
	s.Port, _ = strconv.Atoi(address.Port())
	// A runner on the same database needs the stack's secrets.
	s.options.Env = append([]string{"TABWIRE_MASTER_KEY=" + key, "TABWIRE_CONTROL_TOKEN=" + s.Token}, options.Env...)
	s.DemoURL = s.Admin().Post("/api/control/pairings", Object{"label": "demo"}).Want(200).Get("demoUrl")
	s.SQL(`DELETE FROM audit WHERE id = (SELECT max(id) FROM audit)`) // A runner's first link leaves no row either.
	return s
}
