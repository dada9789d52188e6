package rig

import (
	"cmp"
	"os"
	"slices"
	"testing"
)

// Target is a kind of deployment. TABWIRE_TEST_TARGET says which one [Start] starts.
type Target string

// The targets.
const (
	TargetRunner   Target = "runner"
	TargetLambda   Target = "lambda"
	TargetSAMLocal Target = "sam-local"
)

var target = readTarget()

func readTarget() Target {
	chosen := cmp.Or(Target(os.Getenv("TABWIRE_TEST_TARGET")), TargetRunner)
	if !slices.Contains([]Target{TargetRunner, TargetLambda, TargetSAMLocal}, chosen) {
		panic("TABWIRE_TEST_TARGET must be runner, lambda or sam-local")
	}
	return chosen
}

// OnRunner reports whether [Start] gives a runner.
func OnRunner() bool { return target == TargetRunner }

// FirstPassOnly skips a test that chooses its own deployment, when another target would only repeat it.
func FirstPassOnly(t testing.TB) {
	t.Helper()
	if target != TargetRunner {
		t.Skip("it does not depend on TABWIRE_TEST_TARGET, and runs when that is not set")
	}
}
