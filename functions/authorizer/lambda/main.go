// The authorizer function as an AWS Lambda.
package main

import (
	"cmp"
	"net/http"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/tabwire/tabwire/functions/authorizer"
	"github.com/tabwire/tabwire/shared/api/lambdahttp"
	"github.com/tabwire/tabwire/shared/app/brokering"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
	"github.com/tabwire/tabwire/shared/auth/access"
)

func main() {
	e := lambdaenv.Load()
	open := func(r *http.Request) (*access.Guard, error) {
		e.Config.PublicURL = cmp.Or(e.Config.PublicURL, lambdahttp.StageURL(r)) // Tokens name this URL.
		a, err := lambdaenv.Open(r.Context(), e, brokering.Open)
		if err != nil {
			return nil, err
		}
		return a.Guard, nil
	}
	lambda.Start(authorizer.Handler(open, e.Log))
}
