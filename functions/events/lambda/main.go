// The events function as an AWS Lambda.
package main

import (
	"net/http"

	"github.com/tabwire/tabwire/functions/events"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
)

func main() {
	lambdaenv.Serve(routes.Events, app.Open, func(a *app.App) http.Handler {
		return events.Handler(events.Deps{API: a.API, Hub: a.Hub(), Platform: a.Config.Platform})
	})
}
