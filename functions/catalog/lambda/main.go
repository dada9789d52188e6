// The catalog function as an AWS Lambda.
package main

import (
	"github.com/tabwire/tabwire/functions/catalog"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
)

func main() { lambdaenv.Serve(routes.Catalog, catalog.Handler) }
