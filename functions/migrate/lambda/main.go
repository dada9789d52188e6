// The migrate function as an AWS Lambda.
package main

import (
	"github.com/aws/aws-lambda-go/cfn"
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/tabwire/tabwire/functions/migrate"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
)

func main() { lambda.Start(cfn.LambdaWrap(migrate.Resource(lambdaenv.Load().DatabaseURL))) }
