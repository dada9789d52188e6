// The push function as an AWS Lambda.
package main

import (
	"github.com/tabwire/tabwire/functions/push"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
)

func main() { lambdaenv.Serve(routes.Push, push.Handler) }
