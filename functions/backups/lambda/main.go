// The backups function as an AWS Lambda.
package main

import (
	"github.com/tabwire/tabwire/functions/backups"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
)

func main() { lambdaenv.Serve(routes.Backups, backups.Handler) }
