// The backups function as an AWS Lambda.
package main

import (
	"net/http"

	"github.com/tabwire/tabwire/functions/backups"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
	"github.com/tabwire/tabwire/shared/tabs/backups/blobs"
)

func main() {
	lambdaenv.Serve(routes.Backups, app.Open, func(a *app.App) http.Handler {
		return backups.Handler(backups.Deps{API: a.API, Archive: a.Backups(blobs.Open(a.Config))})
	})
}
