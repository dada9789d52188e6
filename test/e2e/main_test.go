// Package e2e tests Tabwire from outside, through its routes, its CLI and a real browser.
package e2e

import (
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
