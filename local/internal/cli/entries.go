package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// listingCommand makes a command that lists, alone or as its subcommand "list".
func (a *app) listingCommand(name, short, listShort string, list func(context.Context, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: takes(0, 0), RunE: a.connected(list)}
	cmd.AddCommand(&cobra.Command{Use: "list", Short: listShort, Args: takes(0, 0), RunE: a.connected(list)})
	return cmd
}

// listing prints what fetch returns: as JSON, or through show.
func listing[List any](a *app, fetch func(*apiclient.Client, context.Context) (List, error), show func(List)) func(context.Context, []string) error {
	return func(ctx context.Context, _ []string) error {
		list, err := fetch(a.api, ctx)
		if err != nil {
			return err
		}
		a.out.either(list, func() { show(list) })
		return nil
	}
}

// removing makes the RunE of "rm" under the command named lister.
func (a *app) removing(lister string, remove func(*apiclient.Client, context.Context, string) (wire.Removal, error)) func(*cobra.Command, []string) error {
	return a.connected(func(ctx context.Context, args []string) error {
		removal, err := remove(a.api, ctx, args[0])
		if err != nil {
			return listedBy(lister, err)
		}
		a.out.either(removal, func() { a.out.line("Removed %s.", removal.Removed) })
		return nil
	})
}

// revoking makes the RunE of "revoke" under the command named lister.
func (a *app) revoking(lister string, revoke func(*apiclient.Client, context.Context, string) (wire.Revocation, error)) func(*cobra.Command, []string) error {
	return a.connected(func(ctx context.Context, args []string) error {
		revocation, err := revoke(a.api, ctx, args[0])
		if fault.NotFound.Is(err) {
			return advise(err, "Pass a whole id from `tabwire %s`.", lister)
		}
		if err != nil {
			return err
		}
		a.out.either(revocation, func() { a.out.line("Revoked %s.", revocation.Revoked) })
		return nil
	})
}

// listedBy cures a name that was not found with the command that lists such names.
func listedBy(lister string, err error) error {
	if fault.NotFound.Is(err) {
		return advise(err, "`tabwire %s` lists them.", lister)
	}
	return err
}
