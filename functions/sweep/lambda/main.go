// The sweep function as an AWS Lambda.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/tabwire/tabwire/functions/sweep"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
)

func main() { lambda.Start(sweep.Handler(lambdaenv.Load().OpenBridge)) }
