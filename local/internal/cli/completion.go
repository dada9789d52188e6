package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

const completionTimeout = 2 * time.Second

// plainWord matches a word that has no special meaning to any shell, or to the flag parser.
var plainWord = regexp.MustCompile(`^\w[\w.:-]*$`)

// shellWord returns an id as it should appear in a command that the user will paste. A page chooses its own id,
// and quoting differs between shells, so an id that needs quoting is replaced with "ID".
func shellWord(id string) string {
	if plainWord.MatchString(id) {
		return id
	}
	return "ID"
}

// completing offers the words that list fetches from the server. Shells expand
// completions, and pages choose these words, so only plain ones are offered.
func (a *app) completing(list func(context.Context) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		var words []string
		if err := a.connect(ctx); err == nil {
			words, _ = list(ctx) // Completion cannot show an error.
		}
		words = slices.DeleteFunc(words, func(word string) bool {
			return !plainWord.MatchString(word) || !strings.HasPrefix(word, typed)
		})
		slices.Sort(words)
		return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
	}
}

// completingFirst is [app.completing] for a subcommand's first argument.
func (a *app) completingFirst(list func(context.Context) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.completing(list)(cmd, args, typed)
	}
}

func choices(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // This fails only if there is no such flag.
}
