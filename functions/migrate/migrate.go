// Package migrate brings the database up to date when CloudFormation creates or updates the stack.
package migrate

import (
	"context"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/tabwire/tabwire/migrations"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// physicalID never changes, or CloudFormation would follow each update with a delete.
const physicalID = "tabwire-schema"

// replyTime is kept back to report a failure, without which the stack would wait for an hour.
const replyTime = 5 * time.Second

// Resource is the custom resource. Deleting it leaves the data alone.
func Resource(databaseURL postgres.Source) cfn.CustomResourceFunction {
	return func(ctx context.Context, event cfn.Event) (string, map[string]any, error) {
		if event.RequestType == cfn.RequestDelete {
			return physicalID, nil, nil
		}
		if deadline, ok := ctx.Deadline(); ok {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, deadline.Add(-replyTime))
			defer cancel()
		}
		url, err := databaseURL(ctx)
		if err == nil {
			err = migrations.Apply(ctx, url)
		}
		return physicalID, nil, err
	}
}
