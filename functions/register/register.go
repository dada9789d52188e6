// Package register serves what makes and unmakes clients: registering, the
// client list, approval, pairing, and the control token. The rest of what the
// owner watches and manages is here too: the audit, recent commands, the
// settings, the lines for hosts and the server's health.
package register

import (
	"context"
	"net/http"

	"github.com/tabwire/tabwire/shared/bridge"
	"github.com/tabwire/tabwire/shared/httpapi"
	"github.com/tabwire/tabwire/shared/routes"
	"github.com/tabwire/tabwire/shared/wire"
)

type function struct{ *bridge.Bridge }

// Handler serves the function's routes.
func Handler(b *bridge.Bridge) http.Handler {
	f := function{b}
	return b.API.Function(routes.Register, httpapi.Handlers{
		"POST /api/control/register":        f.register,
		"GET /api/control/clients":          f.listClients,
		"POST /api/control/clients/approve": changeClient(b.ApproveClient),
		"POST /api/control/clients/revoke":  changeClient(b.RevokeClient),
		"POST /api/control/pairings":        f.newPairing,
		"POST /api/control/pair":            f.pair,
		"GET /api/control/devices":          f.listDevices,
		"DELETE /api/control/devices/{id}":  f.revokeDevice,
		"POST /api/control/token/rotate":    f.rotateToken,
		"GET /api/audit":                    httpapi.Replying(f.listAudit),
		"GET /api/audit/figures":            httpapi.Replying(f.countAudit),
		"GET /api/control/commands":         httpapi.Replying(f.listCommands),
		"GET /api/mcp/hosts":                f.listHosts,
		"GET /api/settings":                 f.listSettings,
		"PUT /api/settings/{key}":           f.setSetting,
		"DELETE /api/settings/{key}":        f.unsetSetting,
		"GET /api/diagnostics":              httpapi.Replying(f.diagnose),
		"GET /readyz":                       f.ready,
	})
}

func (f function) register(x *httpapi.Exchange) error {
	var tab wire.Register
	if err := x.Decode(&tab); err != nil {
		return err
	}
	registered, err := f.Register(x.Context(), x.Who, tab)
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, registered)
}

func (f function) listClients(x *httpapi.Exchange) error {
	all, err := x.Flag("all")
	if err != nil {
		return err
	}
	clients, err := f.Registry.List(x.Context(), all)
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, wire.ClientList{Clients: clients})
}

func changeClient(change func(context.Context, string) (wire.Client, error)) httpapi.Handler {
	return func(x *httpapi.Exchange) error {
		var ref wire.ClientRef
		if err := x.Decode(&ref); err != nil {
			return err
		}
		x.Audit.Target = ref.ClientID
		client, err := change(x.Context(), ref.ClientID)
		if err != nil {
			return err
		}
		return x.JSON(http.StatusOK, client)
	}
}
