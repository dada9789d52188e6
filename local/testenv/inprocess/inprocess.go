// Package inprocess lets tests outside local/ run the runner inside their own process.
package inprocess

import (
	"context"
	"io"

	"github.com/tabwire/tabwire/local/internal/runner"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/logging"
)

// Serve is `tabwire serve` with these variables as its whole environment. It prints and logs
// to out, which must be safe for concurrent use, and returns once ctx has ended and it has drained.
func Serve(ctx context.Context, variables map[string]string, out io.Writer) error {
	settings, err := config.Load(config.Runner, variables)
	if err != nil {
		return err
	}
	return runner.Run(ctx, settings, out, logging.New(out, settings))
}
