package runner

import (
	"net/http"

	"github.com/tabwire/tabwire/functions/backups"
	"github.com/tabwire/tabwire/functions/catalog"
	"github.com/tabwire/tabwire/functions/commands"
	"github.com/tabwire/tabwire/functions/events"
	"github.com/tabwire/tabwire/functions/launchconfig"
	"github.com/tabwire/tabwire/functions/mcp"
	"github.com/tabwire/tabwire/functions/messages"
	"github.com/tabwire/tabwire/functions/oauth"
	"github.com/tabwire/tabwire/functions/push"
	"github.com/tabwire/tabwire/functions/register"
	"github.com/tabwire/tabwire/functions/relay"
	"github.com/tabwire/tabwire/functions/teardown"
	"github.com/tabwire/tabwire/functions/web"
	"github.com/tabwire/tabwire/local/internal/runner/metrics"
	"github.com/tabwire/tabwire/local/internal/runner/socket"
	"github.com/tabwire/tabwire/local/internal/webrtc/signalling"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/base/fault"
)

// mount sends each path of the route table to its function, as API Gateway does.
func mount(b *bridge.Bridge, signals *signalling.Server, gatewayOnly bool) http.Handler {
	scrape := metrics.Start(b)
	functions := map[routes.Function]http.Handler{
		routes.Register:     register.Handler(b),
		routes.Events:       events.Handler(b),
		routes.Messages:     messages.Handler(b),
		routes.Commands:     commands.Handler(b),
		routes.MCP:          mcp.Handler(b),
		routes.OAuth:        oauth.Handler(b),
		routes.Push:         push.Handler(b),
		routes.Catalog:      catalog.Handler(b),
		routes.LaunchConfig: launchconfig.Handler(b),
		routes.Teardown:     teardown.Handler(b),
		routes.Relay:        relay.Handler(b),
		routes.Backups:      backups.Handler(b),
		routes.Web:          web.Handler(b.API),
		routes.Socket:       socket.Handler(b),
		routes.Signalling:   signals.Handler(b.API),
		routes.Metrics:      scrape,
	}
	byPath := map[string]routes.Function{}
	for _, route := range routes.Table {
		if !gatewayOnly || route.InGateway() {
			byPath[route.Path] = route.Function
		}
	}
	mux := http.NewServeMux()
	for path, function := range byPath {
		mux.Handle(path, functions[function])
	}
	mux.Handle("/", b.API.NotFound())
	signpost := "MCP hosts connect to /mcp"
	if !gatewayOnly {
		signpost += ", and the console is at /console"
	}
	mux.Handle("/{$}", b.API.Refuse(fault.NotFound.New("No such route: /. %s", signpost)))
	return mux
}
