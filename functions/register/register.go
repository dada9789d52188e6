// Package register serves what makes and unmakes clients: registering, the
// client list, approval, pairing, and the control token. The rest of what the
// owner watches and manages is here too: the audit, recent commands, the
// settings, the lines for hosts and the server's health.
package register

import (
	"context"
	"net/http"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/base/wire"
)

type function struct{ *bridge.Bridge }

// Handler serves the function's routes.
func Handler(b *bridge.Bridge) http.Handler {
	f := function{b}
	return b.API.Function(routes.Register, httpapi.Handlers{
		"POST /api/control/register":        httpapi.Replying(f.register),
		"GET /api/control/clients":          httpapi.Replying(f.listClients),
		"POST /api/control/clients/approve": changeClient(b.ApproveClient),
		"POST /api/control/clients/revoke":  changeClient(b.RevokeClient),
		"POST /api/control/pairings":        httpapi.Replying(f.newPairing),
		"POST /api/control/pair":            httpapi.Replying(f.pair),
		"GET /api/control/devices":          httpapi.Replying(f.listDevices),
		"DELETE /api/control/devices/{id}":  httpapi.ByID(f.revokeDevice),
		"POST /api/control/token/rotate":    httpapi.Replying(f.rotateToken),
		"GET /api/audit":                    httpapi.Replying(f.listAudit),
		"GET /api/audit/figures":            httpapi.Replying(f.countAudit),
		"GET /api/control/commands":         httpapi.Replying(f.listCommands),
		"GET /api/mcp/hosts":                f.listHosts,
		"GET /api/settings":                 httpapi.Replying(f.listSettings),
		"PUT /api/settings/{key}":           httpapi.Replying(f.setSetting),
		"DELETE /api/settings/{key}":        httpapi.Replying(f.unsetSetting),
		"GET /api/diagnostics":              httpapi.Replying(f.diagnose),
		"GET /readyz":                       f.ready,
	})
}

func (f function) register(x *httpapi.Exchange) (wire.Registered, error) {
	var tab wire.Register
	if err := x.Decode(&tab); err != nil {
		return wire.Registered{}, err
	}
	return f.Register(x.Context(), x.Who, tab)
}

func (f function) listClients(x *httpapi.Exchange) (list wire.ClientList, err error) {
	all, err := x.Flag("all")
	if err == nil {
		list.Clients, err = f.Registry.List(x.Context(), all)
	}
	return list, err
}

func changeClient(change func(context.Context, string) (wire.Client, error)) httpapi.Handler {
	return httpapi.Replying(func(x *httpapi.Exchange) (wire.Client, error) {
		var ref wire.ClientRef
		if err := x.Decode(&ref); err != nil {
			return wire.Client{}, err
		}
		x.Audit.Target = ref.ClientID
		return change(x.Context(), ref.ClientID)
	})
}
