// Package launchconfig serves the start of an agent's session, and what keeps it running.
package launchconfig

import (
	"net/http"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

type function struct{ *bridge.Bridge }

// Handler serves the function's routes.
func Handler(b *bridge.Bridge) http.Handler {
	f := function{b}
	return b.API.Function(routes.LaunchConfig, httpapi.Handlers{
		"POST /api/mcp/sessions/{id}/launch-config": httpapi.Replying(f.launch),
		"POST /api/mcp/sessions/{id}/secret":        httpapi.Replying(f.secret),
		routes.RenewLease:                           httpapi.ByID(b.Broker.RenewLease),
	})
}

func (f function) launch(x *httpapi.Exchange) (wire.Launch, error) {
	var request wire.LaunchRequest
	if err := x.Decode(&request); err != nil {
		return wire.Launch{}, err
	}
	return f.Broker.Launch(x.Context(), x.ID(), request)
}

func (f function) secret(x *httpapi.Exchange) (none wire.StdioSecret, err error) {
	var request wire.SecretRequest
	if err := x.Decode(&request); err != nil {
		return none, err
	}
	record := f.Audit.Begin(x.Context(), access.Principal{Subject: access.SubjectLaunch, App: x.ID()}, "rest", x.Pattern())
	record.Target = request.Server
	secret, err := f.Broker.StdioSecret(x.Context(), x.ID(), request)
	if fault.Unauthorized.Is(err) { // The route is open, so a stranger gets no row.
		return none, err
	}
	if err == nil {
		err = record.Start()
	}
	record.End(audit.OutcomeOf(err), 0)
	return secret, err
}
