// The sweep function as an AWS Lambda.
package main

import (
	"context"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/tabwire/tabwire/functions/sweep"
	"github.com/tabwire/tabwire/shared/app/brokering"
	"github.com/tabwire/tabwire/shared/app/lambdaenv"
	"github.com/tabwire/tabwire/shared/tabs/backups/blobs"
)

func main() {
	e := lambdaenv.Load()
	var deps *sweep.Deps // It is opened by the first event at which the database can be reached.
	lambda.Start(func(ctx context.Context) error {
		if deps == nil {
			a, err := lambdaenv.Open(ctx, e, brokering.Open)
			if err != nil {
				return err
			}
			deps = &sweep.Deps{Sweepers: a.Sweepers(), Broker: a.Broker, Archive: a.Backups(blobs.Open(a.Config))}
		}
		return sweep.Run(ctx, *deps)
	})
}
