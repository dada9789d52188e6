// Package vault owns the long-lived credentials of other MCP servers. Each is
// encrypted, and is given out only for the one origin or stdio server that it is pinned to.
package vault

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/origin"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/vault/internal/store"
	"github.com/tabwire/tabwire/shared/db/keyring"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// Vault is the stored entries.
type Vault struct {
	store   *store.Queries
	keyring *keyring.Keyring
	limits  config.Limits
}

// New returns the vault in a database.
func New(db postgres.Querier, keys *keyring.Keyring, limits config.Limits) *Vault {
	return &Vault{store.New(db), keys, limits}
}

// Set replaces an entry whole, so a pin cannot be moved by someone who lacks the value.
func (v *Vault) Set(ctx context.Context, e wire.VaultValue) (wire.VaultEntry, error) {
	if err := cmp.Or(wire.CheckID("name", e.Name), v.limits.CheckBrokerText("value", e.Value), checkPin(&e)); err != nil {
		return e.VaultEntry, err
	}
	sealed, err := v.keyring.Seal(e.Value)
	if err != nil {
		return e.VaultEntry, err
	}
	e.UpdatedAt, err = v.store.Set(ctx, store.SetParams{
		Name: e.Name, Origin: e.Origin, Header: e.Header, Server: e.Server, Env: e.Env, Sealed: sealed, Most: int64(v.limits.BrokerEntries),
	})
	if postgres.NoRows(err) {
		err = v.limits.TooManyEntries("vault entries")
	}
	return e.VaultEntry, err
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w{0,127}$`)

func checkPin(e *wire.VaultValue) error {
	switch {
	case e.Value == "":
		return fault.BadRequest.New("value is empty")
	case (e.Origin == "") == (e.Server == "") || (e.Origin != "" && e.Env != "") || (e.Server != "" && e.Header != ""):
		return fault.BadRequest.New("Pin the entry either to an origin (and perhaps a header), or to a stdio server and its env")
	case e.Server != "" && !variableName.MatchString(e.Env):
		return fault.BadRequest.New("env must be the name of a variable, such as API_KEY")
	case e.Server != "":
		return wire.CheckSlug("server", e.Server)
	}
	o, _ := origin.Parse(e.Origin)
	switch {
	case !origin.IsSecure(e.Origin) && !origin.IsPrivate(o.WebHostname()):
		return fault.BadRequest.New("origin must be such as https://mcp.example.com; http is only for loopback and private addresses")
	case e.Header != "" && (!httpguts.ValidHeaderFieldName(e.Header) || len(e.Header) > wire.NameBytesMax):
		return fault.BadRequest.New("header must be the name of a header, such as X-Api-Key")
	case !httpguts.ValidHeaderFieldValue(e.Value):
		return fault.BadRequest.New("value has a line break or a control character, which a header cannot carry")
	}
	e.Origin = o.String()
	return nil
}

// List has no values.
func (v *Vault) List(ctx context.Context) ([]wire.VaultEntry, error) {
	rows, err := v.store.List(ctx)
	entries := make([]wire.VaultEntry, len(rows))
	for i, row := range rows {
		entries[i] = wire.VaultEntry(row)
	}
	return entries, err
}

// Remove deletes an entry, also one that a server refers to.
func (v *Vault) Remove(ctx context.Context, name string) error {
	if err := wire.CheckID("name", name); err != nil {
		return err
	}
	removed, err := v.store.Remove(ctx, name)
	if err == nil && removed == 0 {
		return fault.NotFound.New("No such vault entry: %s", name)
	}
	return err
}

// Credential is a secret, and the header or variable that carries it.
type Credential struct{ Carrier, Value string }

// For opens the entry that a server refers to, if it is pinned to that server. It is empty for a server with none.
func (v *Vault) For(ctx context.Context, server wire.ServerSpec) (c Credential, err error) {
	if server.Credential == "" {
		return c, nil
	}
	name := strings.TrimPrefix(server.Credential, wire.VaultPrefix)
	row, err := v.store.Get(ctx, name)
	if postgres.NoRows(err) {
		return c, fault.Conflict.New("The vault has no entry %s: add it with `tabwire vault set`", name)
	}
	if err != nil {
		return c, fmt.Errorf("read the vault: %w", err)
	}
	isPinned := server.Slug == row.Server
	if server.Transport != wire.TransportStdio {
		o, _ := origin.Parse(server.Endpoint)
		isPinned = o.String() == row.Origin
	}
	if !isPinned {
		return c, fault.Conflict.New("The vault entry %s is only for %s", name, cmp.Or(row.Origin, "the stdio server "+row.Server))
	}
	c.Carrier = cmp.Or(row.Env, row.Header)
	c.Value, err = v.keyring.Unseal(row.Sealed)
	if c.Carrier == "" {
		c = Credential{"Authorization", "Bearer " + strings.TrimPrefix(c.Value, "Bearer ")}
	}
	return c, err
}
