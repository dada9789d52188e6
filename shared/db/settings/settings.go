// Package settings stores the settings that override the gateway's configuration on every instance. Each
// instance reads them once, when it starts.
package settings

import (
	"context"
	"fmt"
	"slices"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/db/settings/internal/store"
)

// Table reads and writes the stored settings, and remembers those that this instance started with.
type Table struct {
	store   *store.Queries
	inForce []wire.Setting
}

// Open reads the table, and overrides settings with its values.
func Open(ctx context.Context, db postgres.Querier, settings *config.Config) (*Table, error) {
	t := &Table{store: store.New(db)}
	stored, err := t.stored(ctx)
	if err != nil {
		return nil, err
	}
	if t.inForce, err = settings.Override(stored); err != nil {
		return nil, fmt.Errorf("in the settings table: %w", err)
	}
	return t, nil
}

func (t *Table) stored(ctx context.Context) (map[string]string, error) {
	rows, err := t.store.List(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the settings table: %w", err)
	}
	stored := map[string]string{}
	for _, row := range rows {
		stored[row.Key] = row.Value
	}
	return stored, nil
}

// List returns every setting that the table may hold.
func (t *Table) List(ctx context.Context) ([]wire.Setting, error) {
	stored, err := t.stored(ctx)
	list := slices.Clone(t.inForce)
	for i, setting := range list {
		if value, found := stored[setting.Key]; found {
			list[i].Stored = &value
		}
	}
	return list, err
}

// Set stores a value, or removes it if value is nil. It refuses a value that would make the next start fail.
func (t *Table) Set(ctx context.Context, key string, value *string) (wire.Setting, error) {
	i := slices.IndexFunc(t.inForce, func(s wire.Setting) bool { return s.Key == key })
	if i < 0 {
		return wire.Setting{}, fault.BadRequest.New("No such setting: %.100q. `tabwire settings` lists them", key)
	}
	setting := t.inForce[i]
	setting.Stored = value
	if value == nil {
		return setting, t.store.Unset(ctx, key)
	}
	if err := wire.CheckName("value", *value); err != nil {
		return setting, err
	}
	if _, err := new(config.Config).Override(map[string]string{key: *value}); err != nil {
		return setting, fault.BadRequest.New("%v", err)
	}
	return setting, t.store.Set(ctx, store.SetParams{Key: key, Value: *value})
}
