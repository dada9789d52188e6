// Package sweep ends and erases what has outlived its time.
// Lambda runs it on a schedule, and a runner on its own timer. Any number of instances may run it at once.
package sweep

import (
	"context"
	"errors"

	"github.com/tabwire/tabwire/shared/broker/broker"
	"github.com/tabwire/tabwire/shared/tabs/backups"
)

// Deps is the services that the function needs.
type Deps struct {
	// Sweepers cleans up after the services that every instance has.
	Sweepers []func(context.Context) error
	Broker   *broker.Broker
	Archive  *backups.Archive
}

// Run sweeps once. A part that fails does not stop the others.
func Run(ctx context.Context, d Deps) error {
	var failures []error
	for _, sweep := range d.Sweepers {
		failures = append(failures, sweep(ctx))
	}
	// These come last, because a slow issuer or bucket could use up a Lambda's time.
	failures = append(failures, d.Broker.Sweep(ctx), d.Archive.Sweep(ctx))
	return errors.Join(failures...)
}
