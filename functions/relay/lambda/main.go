// The relay function as an AWS Lambda.
package main

import (
	"net/http"

	"github.com/tabwire/tabwire/functions/relay"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/brokering"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
)

func main() {
	lambdaenv.Serve(routes.Relay, brokering.Open, func(a *brokering.App) http.Handler {
		return relay.Handler(relay.Deps{
			API: a.API, Audit: a.Audit, Broker: a.Broker, Config: a.Config, Guard: a.Guard, Keys: a.Keys,
		})
	})
}
