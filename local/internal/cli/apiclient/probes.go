package apiclient

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/tabwire/tabwire/shared/base/outbound"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// diagnosticsPatience outlasts the server's own wait for a database that hangs.
const diagnosticsPatience = 25 * time.Second

// Diagnostics runs the server's own checks. The page's origin may be empty.
func (c *Client) Diagnostics(ctx context.Context, pageOrigin string) (report wire.Diagnostics, err error) {
	path := "/api/diagnostics?origin=" + url.QueryEscape(pageOrigin)
	err = c.do(ctx, request{method: http.MethodGet, path: path, patience: diagnosticsPatience}, &report)
	return report, err
}

// Ready returns nil if the server can take requests. It presents no token.
func (c *Client) Ready(ctx context.Context) error { return c.Document(ctx, "/readyz", &struct{}{}) }

// FirstEvent opens a stream that names no client, and so stores nothing, and
// waits for the event that starts it. The server holds that stream for longer
// than the client's patience, so a proxy that buffers gives [ErrSilent].
func (c *Client) FirstEvent(ctx context.Context) error {
	return c.do(ctx, request{method: http.MethodGet, path: controlPath + "/events", read: func(reply *http.Response, body io.Reader) error {
		body = io.LimitReader(body, replyBytesMax)
		if reply.StatusCode != http.StatusOK {
			content, _ := io.ReadAll(body) // The status says enough.
			return c.refusal(reply, content)
		}
		first, err := bufio.NewReader(body).ReadString('\n')
		if err == nil && first != "event: ready\n" {
			return c.foreign(reply.StatusCode)
		}
		return err
	}}, nil)
}

// Stranger returns a client of any address, which has no token to present.
func (c *Client) Stranger(address string) (*Client, error) {
	return New(Config{URL: address, Insecure: c.config.Insecure, Patience: c.config.Patience})
}

// Document parses what a path returns. It presents no token.
func (c *Client) Document(ctx context.Context, path string, into any) error {
	return c.exchange(ctx, request{method: http.MethodGet, path: path}, "", into)
}

// Headers makes a request with no token and no body, and returns any reply's status and headers.
func (c *Client) Headers(ctx context.Context, method, path string, header http.Header) (status int, got http.Header, err error) {
	err = c.exchange(ctx, request{method: method, path: path, header: header, read: func(reply *http.Response, _ io.Reader) error {
		status, got = reply.StatusCode, reply.Header
		return nil
	}}, "", nil)
	return status, got, err
}

// Fetcher connects as the client does, with no token.
func (c *Client) Fetcher() outbound.Fetcher { return outbound.Through(c.http.Transport) }
