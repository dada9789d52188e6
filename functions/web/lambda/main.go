// The web function as an AWS Lambda.
package main

import (
	"context"
	"net/http"

	"github.com/tabwire/tabwire/functions/web"
	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
)

func main() {
	e := lambdaenv.Load()
	e.ServeHTTP(routes.Web, func(context.Context) (http.Handler, error) {
		return web.HandlerOnLambda(httpapi.New(e.Config, e.Log, httpapi.Options{})), nil
	})
}
