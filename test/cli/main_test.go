// Package cli_test runs the CLI and the runner as their users do: as processes.
package cli_test

import (
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
