// Package sweep tidies the database on a schedule: Lambda's, or a runner's own.
package sweep

import (
	"context"
	"errors"

	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/tabs/backups"
)

// Handler runs one sweep for any event. It opens the database at the first that it can.
func Handler(open func(context.Context) (*bridge.Bridge, error)) func(context.Context) error {
	var sweep func(context.Context) error
	return func(ctx context.Context) error {
		if sweep == nil {
			b, err := open(ctx)
			if err != nil {
				return err
			}
			sweep = New(b)
		}
		return sweep(ctx)
	}
}

// New returns what runs one sweep. Backups come last, since a slow bucket could use up a Lambda's time.
func New(b *bridge.Bridge) func(context.Context) error {
	archive := backups.New(b)
	return func(ctx context.Context) error { return errors.Join(b.Sweep(ctx), archive.Sweep(ctx)) }
}
