package relay_test

import (
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
