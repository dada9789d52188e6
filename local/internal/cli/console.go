package cli

import (
	"context"

	"github.com/spf13/cobra"
)

// consoleCommand starts no browser, whose arguments would show the code to every user of the machine.
func (a *app) consoleCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "console",
		Short: "Print a one-time link that opens the console",
		Args:  takes(0, 0),
		RunE: a.connected(func(ctx context.Context, _ []string) error {
			link, err := a.api.ConsoleLink(ctx)
			if err != nil {
				return err
			}
			a.out.either(link, func() {
				a.out.line("%s", link.URL)
				a.out.note("It logs one page in as the owner, and works until %s.", localTime(link.ExpiresAt))
			})
			return nil
		}),
	}
}
