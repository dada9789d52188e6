package cli

import (
	"context"

	"github.com/spf13/cobra"
)

// consoleCommand does not open a browser, because every user of the machine could read the link in the browser's
// arguments.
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
