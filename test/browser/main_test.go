// Package browser_test checks the library, the console and the demo in a real Chromium.
package browser_test

import (
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
