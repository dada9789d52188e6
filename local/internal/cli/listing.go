package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// listingCommand makes a command that runs list, both by itself and as its subcommand "list".
func (a *app) listingCommand(name, short, listShort string, list runFunc) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: takes(0, 0), RunE: a.connected(list)}
	cmd.AddCommand(&cobra.Command{Use: "list", Short: listShort, Args: takes(0, 0), RunE: a.connected(list)})
	return cmd
}

// listing prints what fetch returns: as JSON, or through show.
func listing[List any](a *app, fetch func(*apiclient.Client, context.Context) (List, error), show func(List)) runFunc {
	return func(ctx context.Context, _ []string) error {
		list, err := fetch(a.api, ctx)
		if err != nil {
			return err
		}
		a.out.either(list, func() { show(list) })
		return nil
	}
}

// removing makes the RunE of "rm" under the command that lists its entries.
func (a *app) removing(
	listCommand string, remove func(*apiclient.Client, context.Context, string) (wire.Removal, error),
) runE {
	return a.connected(func(ctx context.Context, args []string) error {
		removal, err := remove(a.api, ctx, args[0])
		if err != nil {
			return adviseListing(listCommand, err)
		}
		a.out.either(removal, func() { a.out.line("Removed %s.", removal.Removed) })
		return nil
	})
}

// revoking makes the RunE of "revoke" under the command that lists its entries.
func (a *app) revoking(
	listCommand string, revoke func(*apiclient.Client, context.Context, string) (wire.Revocation, error),
) runE {
	return a.connected(func(ctx context.Context, args []string) error {
		revocation, err := revoke(a.api, ctx, args[0])
		if fault.NotFound.Is(err) {
			return advise(err, "Pass a whole id from `tabwire %s`.", listCommand)
		}
		if err != nil {
			return err
		}
		a.out.either(revocation, func() { a.out.line("Revoked %s.", revocation.Revoked) })
		return nil
	})
}

// adviseListing adds, to a "not found" error, the command that lists the names that exist.
func adviseListing(listCommand string, err error) error {
	if fault.NotFound.Is(err) {
		return advise(err, "`tabwire %s` lists them.", listCommand)
	}
	return err
}
