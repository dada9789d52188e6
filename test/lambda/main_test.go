// Package lambda_test checks what only the Lambdas do, with their real programs behind a double of API Gateway.
package lambda_test

import (
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
