// The authorizer function as an AWS Lambda.
package main

import (
	"cmp"
	"net/http"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/tabwire/tabwire/functions/authorizer"
	"github.com/tabwire/tabwire/shared/api/lambdahttp"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
)

func main() {
	e := lambdaenv.Load()
	lambda.Start(authorizer.Handler(func(r *http.Request) (*bridge.Bridge, error) {
		e.Config.PublicURL = cmp.Or(e.Config.PublicURL, lambdahttp.StageURL(r)) // Tokens name it.
		return e.OpenBridge(r.Context())
	}, e.Log))
}
