// Package api_test checks behaviour that crosses packages, through the routes of a server.
package api_test

import (
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
