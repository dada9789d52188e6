package apiclient

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// FindTab returns the tab that a name means, or with no name the default tab.
// forQueue also matches tabs that were closed long ago, as a queued command does.
func (c *Client) FindTab(ctx context.Context, name string, forQueue bool) (wire.Client, error) {
	query := url.Values{"clientId": {name}, "queue": {strconv.FormatBool(forQueue)}}
	return fetch[wire.Client](ctx, c, http.MethodGet, controlPath+"/tab?"+query.Encode(), nil)
}
