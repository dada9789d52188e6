package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// approvals maps each value of --approval to its [wire.Binding.RequireApproval].
var approvals = map[string]*bool{"auto": nil, "always": new(true), "never": new(false)}

func (a *app) bindingsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "bindings PERSONA",
		Short:             "Show and change which tools a persona has",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completingFirst(a.personaIDs),
		RunE: a.connected(func(ctx context.Context, args []string) error {
			list, err := a.api.Bindings(ctx, args[0])
			if err != nil {
				return adviseListing("personas", err)
			}
			a.out.either(list, func() { a.showBindings(args[0], list.Bindings) })
			return nil
		}),
	}
	cmd.AddCommand(a.addBindingCommand(), &cobra.Command{
		Use:               "rm PERSONA SLUG [TOOL...]",
		Short:             "Take some of a server's tools from a persona, or the server if none is named",
		Args:              takes(2, unlimited),
		ValidArgsFunction: a.completeBinding,
		RunE:              a.connected(a.removeBinding),
	}, &cobra.Command{
		Use:   "set PERSONA FILE",
		Short: "Replace all of a persona's bindings with a JSON file's, or stdin's for -",
		Example: `  tabwire bindings shopper --json > shopper.json
  tabwire bindings set shopper shopper.json`,
		Args:              takes(2, 2),
		ValidArgsFunction: a.completePersonaThenFile,
		RunE:              a.connected(a.setBindings),
	})
	return cmd
}

func (a *app) addBindingCommand() *cobra.Command {
	var approval string
	cmd := &cobra.Command{
		Use:               "add PERSONA SLUG [TOOL...]",
		Short:             "Give a persona some of a server's tools, or all if a new binding names none",
		Example:           "  tabwire bindings add shopper tabs list_items add_item --approval never",
		Args:              takes(2, unlimited),
		ValidArgsFunction: a.completeBinding,
	}
	cmd.Flags().StringVar(&approval, "approval", "auto",
		"whether the host asks first: always, never, or auto to leave it to the policy")
	completeFlag(cmd, "approval", choices("auto", "always", "never"))
	cmd.RunE = a.connected(func(ctx context.Context, args []string) error {
		required, ok := approvals[approval]
		if !ok {
			return fmt.Errorf("--approval must be auto, always or never, not %q", approval)
		}
		list, i, err := a.findBinding(ctx, args[0], args[1])
		if err != nil {
			return err
		}
		if i < 0 {
			i = len(list.Bindings)
			list.Bindings = append(list.Bindings, wire.Binding{ServerSlug: args[1]})
		}
		binding := &list.Bindings[i]
		for _, tool := range args[2:] {
			if !slices.Contains(binding.ToolAllow, tool) {
				binding.ToolAllow = append(binding.ToolAllow, tool)
			}
		}
		if cmd.Flags().Changed("approval") {
			binding.RequireApproval = required
		}
		if err := a.storeBindings(ctx, args[0], list); err != nil {
			return err
		}
		if args[1] == wire.TabsSlug {
			a.warnOfAbsentTools(ctx, args[2:])
		}
		return nil
	})
	return cmd
}

// warnOfAbsentTools catches misspelt names, which the server accepts because a closed tab might offer them.
func (a *app) warnOfAbsentTools(ctx context.Context, tools []string) {
	offered, err := a.serverTools(ctx, wire.TabsSlug)
	if err != nil { // The binding is stored all the same.
		return
	}
	for _, tool := range tools {
		if tool != access.EveryTool && !slices.Contains(offered, tool) {
			a.out.warn(fmt.Sprintf("no connected tab offers %q now; "+
				"if its page is open, check the name with `tabwire tools`", tool))
		}
	}
}

// findBinding returns a persona's bindings, and the index of the server's or -1.
func (a *app) findBinding(ctx context.Context, persona, slug string) (wire.BindingList, int, error) {
	list, err := a.api.Bindings(ctx, persona)
	i := slices.IndexFunc(list.Bindings, func(b wire.Binding) bool { return b.ServerSlug == slug })
	return list, i, adviseListing("personas", err)
}

func (a *app) removeBinding(ctx context.Context, args []string) error {
	persona, slug, tools := args[0], args[1], args[2:]
	list, i, err := a.findBinding(ctx, persona, slug)
	if err != nil {
		return err
	}
	const listAdvice = "`tabwire bindings %s` lists them."
	if i < 0 {
		return advise(fmt.Errorf("%s has no binding to %q", persona, slug), listAdvice, shellWord(persona))
	}
	binding := &list.Bindings[i]
	for _, tool := range tools {
		if binding.ToolAllow == nil || slices.Contains(binding.ToolAllow, access.EveryTool) {
			return advise(fmt.Errorf("%s has all of %s, not a list of its tools", persona, slug),
				"Remove the server, then add the tools to keep.")
		}
		if !slices.Contains(binding.ToolAllow, tool) {
			return advise(fmt.Errorf("%s has no tool %q of %s", persona, tool, slug), listAdvice, shellWord(persona))
		}
	}
	binding.ToolAllow = slices.DeleteFunc(binding.ToolAllow, func(tool string) bool {
		return slices.Contains(tools, tool)
	})
	if len(tools) == 0 || len(binding.ToolAllow) == 0 {
		list.Bindings = slices.Delete(list.Bindings, i, i+1)
	}
	return a.storeBindings(ctx, persona, list)
}

func (a *app) setBindings(ctx context.Context, args []string) error {
	text, err := readText(args[1])
	if err != nil {
		return err
	}
	list, err := parseBindings(text)
	if err != nil {
		return advise(fmt.Errorf("bad bindings: %w", err),
			`Write them as `+
				`{"bindings": [{"server_slug": "tabs", "tool_allow": ["add_item"], "require_approval": null}]}.`)
	}
	return a.storeBindings(ctx, args[0], list)
}

// parseBindings refuses unknown fields, since a misspelt tool_allow would give every tool.
func parseBindings(text string) (wire.BindingList, error) {
	var list wire.BindingList
	if err := wire.DecodeStrict([]byte(text), &list); err != nil {
		return wire.BindingList{}, err
	}
	if list.Bindings == nil {
		return wire.BindingList{}, errors.New("the list named bindings is missing")
	}
	return list, nil
}

func (a *app) storeBindings(ctx context.Context, persona string, list wire.BindingList) error {
	stored, err := a.api.BindingsSet(ctx, persona, list)
	if err != nil {
		return adviseListing("personas", err)
	}
	a.out.either(stored, func() { a.showBindings(persona, stored.Bindings) })
	return nil
}

func (a *app) showBindings(persona string, bindings []wire.Binding) {
	if len(bindings) == 0 {
		a.out.line("It has no tools. Give it some with `tabwire bindings add %s tabs TOOL...`, "+
			"or those of another of `tabwire servers`.", shellWord(persona))
		return
	}
	rows := [][]string{{"SERVER", "APPROVAL", "TOOLS"}}
	for _, b := range bindings {
		tools := strings.Join(b.ToolAllow, " ")
		if b.ToolAllow == nil {
			tools = "(all)"
		}
		rows = append(rows, []string{b.ServerSlug, approvalWord(b.RequireApproval), tools})
	}
	a.out.table(rows)
}

func approvalWord(required *bool) string {
	switch {
	case required == nil:
		return "auto"
	case *required:
		return "always"
	}
	return "never"
}

// completeBinding offers a persona, then a server, then that server's tools.
func (a *app) completeBinding(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return a.completing(func(ctx context.Context) ([]string, error) {
		switch len(args) {
		case 0:
			return a.personaIDs(ctx)
		case 1:
			return a.serverSlugs(ctx)
		}
		return a.serverTools(ctx, args[1])
	})(cmd, args, typed)
}

func (a *app) completePersonaThenFile(
	cmd *cobra.Command, args []string, typed string,
) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return a.completeBinding(cmd, args, typed)
}

func (a *app) serverTools(ctx context.Context, slug string) ([]string, error) {
	list, err := a.api.Servers(ctx)
	var names []string
	for _, server := range list.Servers {
		for _, tool := range server.Tools {
			if server.Slug == slug {
				names = append(names, tool.Name)
			}
		}
	}
	return names, err
}
