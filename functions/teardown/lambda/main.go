// The teardown function as an AWS Lambda.
package main

import (
	"net/http"

	"github.com/tabwire/tabwire/functions/teardown"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/brokering"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
)

func main() {
	lambdaenv.Serve(routes.Teardown, brokering.Open, func(a *brokering.App) http.Handler {
		return teardown.Handler(teardown.Deps{API: a.API, Broker: a.Broker})
	})
}
