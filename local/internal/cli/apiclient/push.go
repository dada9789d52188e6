package apiclient

import (
	"context"
	"net/http"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// Notify sends a notification by Web Push.
func (c *Client) Notify(ctx context.Context, n wire.Notification) (wire.PushReport, error) {
	return fetch[wire.PushReport](ctx, c, http.MethodPost, "/push/broadcast", n)
}
