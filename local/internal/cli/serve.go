package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tabwire/tabwire/local/internal/runner"
)

// serveCommand starts the runner. It inherits the flags that say which server to call, and has no use for them.
// They are hidden and refused, so that `serve --token T` does not seem to work.
func serveCommand() *cobra.Command {
	serve := runner.Command()
	serve.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		cmd.InheritedFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = usageError(cmd, fmt.Errorf("serve has no flag --%s", flag.Name))
			}
		})
		return err
	}
	help := serve.HelpFunc()
	serve.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		cmd.InheritedFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
		help(cmd, args)
	})
	return serve
}
