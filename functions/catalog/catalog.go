// Package catalog serves what agents can be given: servers, their secrets, personas and bindings.
package catalog

import (
	"cmp"
	"context"
	"net/http"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/broker"
	"github.com/tabwire/tabwire/shared/broker/discovery"
)

type function struct{ *broker.Broker }

// Handler serves the function's routes.
func Handler(b *bridge.Bridge) http.Handler {
	f := function{b.Broker}
	return b.API.Function(routes.Catalog, httpapi.Handlers{
		"GET /api/mcp/servers":          httpapi.Replying(f.listServers),
		"DELETE /api/mcp/servers/{id}":  removing(f.RemoveServer),
		"POST /api/mcp/local":           httpapi.Replying(f.addLocal),
		"POST /api/mcp/sync":            httpapi.Replying(func(x *httpapi.Exchange) (wire.Sync, error) { return f.Sync(x.Context()) }),
		"GET /api/mcp/vault":            httpapi.Replying(f.listVault),
		"PUT /api/mcp/vault/{id}":       httpapi.Replying(f.setSecret),
		"DELETE /api/mcp/vault/{id}":    removing(f.Vault.Remove),
		"GET /api/mcp/personas":         httpapi.Replying(f.listPersonas),
		"GET /api/mcp/personas/{id}":    httpapi.ByID(f.Persona),
		"PUT /api/mcp/personas/{id}":    httpapi.Replying(f.setPersona),
		"DELETE /api/mcp/personas/{id}": removing(f.RemovePersona),
		"GET /api/mcp/bindings/{id}":    httpapi.ByID(f.bindings),
		"PUT /api/mcp/bindings/{id}":    httpapi.Replying(f.setBindings),
	})
}

func removing(remove func(context.Context, string) error) httpapi.Handler {
	return httpapi.ByID(func(ctx context.Context, id string) (wire.Removal, error) {
		return wire.Removal{Removed: id}, remove(ctx, id)
	})
}

func (f function) listServers(x *httpapi.Exchange) (list wire.ServerList, err error) {
	list.Servers, err = f.Servers(x.Context())
	return list, err
}

func (f function) addLocal(x *httpapi.Exchange) (wire.Server, error) {
	var spec wire.ServerSpec
	if err := x.DecodeStrict(&spec); fault.BadRequest.Is(err) {
		return wire.Server{}, fault.BadRequest.New("%v. If it is meant for a credential, %s", err, broker.UseTheVault)
	} else if err != nil {
		return wire.Server{}, err
	}
	server, err := f.AddLocal(x.Context(), spec, discovery.Tools)
	x.Audit.Target = server.Slug
	return server, err
}

func (f function) listVault(x *httpapi.Exchange) (list wire.VaultList, err error) {
	list.Entries, err = f.Vault.List(x.Context())
	return list, err
}

func (f function) setSecret(x *httpapi.Exchange) (wire.VaultEntry, error) {
	var entry wire.VaultValue
	if err := x.DecodeStrict(&entry); err != nil {
		return wire.VaultEntry{}, err
	}
	entry.Name = x.ID()
	return f.Vault.Set(x.Context(), entry)
}

func (f function) listPersonas(x *httpapi.Exchange) (list wire.PersonaList, err error) {
	list.Personas, err = f.Personas(x.Context())
	return list, err
}

func (f function) setPersona(x *httpapi.Exchange) (wire.Persona, error) {
	var body wire.PersonaSpec
	if err := x.Decode(&body); err != nil {
		return wire.Persona{}, err
	}
	return f.SetPersona(x.Context(), x.ID(), body.Name, cmp.Or(body.BootPrompt, body.SnakeCase))
}

func (f function) bindings(ctx context.Context, id string) (wire.BindingList, error) {
	persona, err := f.Persona(ctx, id)
	return wire.BindingList{Bindings: persona.Bindings}, err
}

func (f function) setBindings(x *httpapi.Exchange) (list wire.BindingList, err error) {
	if err := x.DecodeStrict(&list); err != nil { // A misspelt tool_allow would allow every tool.
		return list, err
	}
	return list, f.SetBindings(x.Context(), x.ID(), list.Bindings)
}
