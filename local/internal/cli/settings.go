package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/base/wire"
)

func (a *app) settingsCommand() *cobra.Command {
	cmd := a.listingCommand("settings", "List and change the gateway's settings", "List the settings",
		listing(a, (*apiclient.Client).Settings, a.showSettings))
	keys := a.completingFirst(a.settingKeys)
	cmd.AddCommand(&cobra.Command{
		Use:               "get KEY",
		Short:             "Print the value in force",
		Args:              takes(1, 1),
		ValidArgsFunction: keys,
		RunE:              a.connected(a.getSetting),
	}, &cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Store a value, which applies when each server restarts",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 { // The value may be empty.
				return takes(1, 1)(cmd, args[:1])
			}
			return takes(2, 2)(cmd, args)
		},
		ValidArgsFunction: keys,
		RunE: a.connected(func(ctx context.Context, args []string) error {
			return a.showChange(a.api.SettingSet(ctx, args[0], args[1]))
		}),
	}, &cobra.Command{
		Use:               "unset KEY",
		Short:             "Go back to the environment's value or the default, when each server restarts",
		Args:              takes(1, 1),
		ValidArgsFunction: keys,
		RunE: a.connected(func(ctx context.Context, args []string) error {
			return a.showChange(a.api.SettingUnset(ctx, args[0]))
		}),
	})
	return cmd
}

func (a *app) showSettings(list wire.SettingList) {
	rows := [][]string{{"KEY", "IN FORCE", "FROM", "STORED"}}
	for _, s := range list.Settings {
		var stored string
		if s.Stored != nil {
			stored = cmp.Or(*s.Stored, `""`)
		}
		rows = append(rows, []string{s.Key, cmp.Or(s.Value, `""`), s.Source, stored})
	}
	a.out.table(rows)
}

func (a *app) getSetting(ctx context.Context, args []string) error {
	list, err := a.api.Settings(ctx)
	if err != nil {
		return err
	}
	for _, s := range list.Settings {
		if s.Key == args[0] {
			a.out.either(s, func() { a.out.line("%s", s.Value) })
			if s.Stored != nil && *s.Stored != s.Value {
				a.out.note("%q is stored, and applies when each server restarts.", *s.Stored)
			}
			return nil
		}
	}
	return advise(fmt.Errorf("there is no setting %q", args[0]), "`tabwire settings` lists them.")
}

func (a *app) showChange(s wire.Setting, err error) error {
	if err != nil {
		return err
	}
	a.out.either(s, func() { a.showSettings(wire.SettingList{Settings: []wire.Setting{s}}) })
	a.out.note("The change applies when each server restarts.")
	return nil
}

func (a *app) settingKeys(ctx context.Context) ([]string, error) {
	list, err := a.api.Settings(ctx)
	var keys []string
	for _, s := range list.Settings {
		keys = append(keys, s.Key)
	}
	return keys, err
}
