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

// diagnosticsTimeout is longer than the server's own wait for a database that hangs.
const diagnosticsTimeout = 25 * time.Second

// Diagnostics runs the server's own checks. The page's origin may be empty.
func (c *Client) Diagnostics(ctx context.Context, pageOrigin string) (report wire.Diagnostics, err error) {
	path := "/api/diagnostics?origin=" + url.QueryEscape(pageOrigin)
	err = c.do(ctx, request{method: http.MethodGet, path: path, silenceTimeout: diagnosticsTimeout}, &report)
	return report, err
}

// Ready returns nil if the server can take requests. It presents no token.
func (c *Client) Ready(ctx context.Context) error { return c.Document(ctx, "/readyz", &struct{}{}) }

// FirstEvent opens an event stream that names no client, and so stores nothing, and waits for its first event. The
// server keeps that stream open for longer than the silence timeout, so a proxy that buffers causes [ErrSilent].
func (c *Client) FirstEvent(ctx context.Context) error {
	read := func(reply *http.Response, body io.Reader) error {
		body = io.LimitReader(body, replyBytesMax)
		if reply.StatusCode != http.StatusOK {
			content, _ := io.ReadAll(body) // If this fails, the status is still reported.
			return c.errorOfReply(reply, content)
		}
		first, err := bufio.NewReader(body).ReadString('\n')
		if err == nil && first != "event: ready\n" {
			return c.notTabwire(reply.StatusCode)
		}
		return err
	}
	return c.do(ctx, request{method: http.MethodGet, path: controlPath + "/events", read: read}, nil)
}

// WithoutToken returns a client of another address, which has the same connection settings and sends no token.
func (c *Client) WithoutToken(address string) (*Client, error) {
	return New(Config{URL: address, Insecure: c.config.Insecure, SilenceTimeout: c.config.SilenceTimeout})
}

// Document fetches the JSON at a path. It presents no token.
func (c *Client) Document(ctx context.Context, path string, into any) error {
	return c.exchange(ctx, request{method: http.MethodGet, path: path}, "", into)
}

// Headers makes a request with no token and no body, and returns any reply's status and headers.
func (c *Client) Headers(ctx context.Context, method, path string, header http.Header) (int, http.Header, error) {
	var status int
	var replyHeader http.Header
	read := func(reply *http.Response, _ io.Reader) error {
		status = reply.StatusCode
		replyHeader = reply.Header
		return nil
	}
	err := c.exchange(ctx, request{method: method, path: path, header: header, read: read}, "", nil)
	return status, replyHeader, err
}

// Fetcher returns a fetcher that connects as the client does, with no token.
func (c *Client) Fetcher() outbound.Fetcher { return outbound.Through(c.http.Transport) }
