package queue

import (
	"context"

	"github.com/tabwire/tabwire/shared/access"
	"github.com/tabwire/tabwire/shared/database"
	"github.com/tabwire/tabwire/shared/wire"
)

// Result is a tab's answer to a command.
type Result struct {
	CommandID string
	From      access.Subject
	Text      string
}

// StoreTogether stores results as one batch, and reports which of them counted.
func StoreTogether(ctx context.Context, db database.Querier, results ...Result) (counted []bool, err error) {
	var batch []finish
	for _, r := range results {
		batch = append(batch, finish{r.CommandID, r.From, wire.Succeeded, []byte(r.Text)})
	}
	rows, err := storeResults(ctx, db, batch)
	for _, row := range rows {
		counted = append(counted, row != nil)
	}
	return counted, err
}
