// Package teardown serves seeing agents' sessions, and ending them.
package teardown

import (
	"net/http"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Handler serves the function's routes.
func Handler(b *bridge.Bridge) http.Handler {
	return b.API.Function(routes.Teardown, httpapi.Handlers{
		"GET /api/mcp/sessions": httpapi.Replying(func(x *httpapi.Exchange) (list wire.SessionList, err error) {
			all, err := x.Flag("all")
			if err == nil {
				list.Sessions, err = b.Broker.Sessions(x.Context(), all)
			}
			return list, err
		}),
		"GET /api/mcp/sessions/{id}":    httpapi.ByID(b.Broker.Session),
		"DELETE /api/mcp/sessions/{id}": httpapi.ByID(b.Broker.End),
	})
}
