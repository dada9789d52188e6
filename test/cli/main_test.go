// Package cli_test runs the CLI and the runner as their users do: as processes.
package cli_test

import (
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// startRunner is for a test of the CLI itself, which the Lambdas would only repeat.
// A test whose outcome depends on the kind of server calls [rig.Start].
func startRunner(t *testing.T, env ...string) *rig.Server {
	t.Helper()
	return rig.Runner(t, rig.Options{Env: env})
}
