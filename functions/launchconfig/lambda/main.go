// The launchconfig function as an AWS Lambda.
package main

import (
	"net/http"

	"github.com/tabwire/tabwire/functions/launchconfig"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/brokering"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
)

func main() {
	lambdaenv.Serve(routes.LaunchConfig, brokering.Open, func(a *brokering.App) http.Handler {
		return launchconfig.Handler(launchconfig.Deps{API: a.API, Audit: a.Audit, Broker: a.Broker})
	})
}
