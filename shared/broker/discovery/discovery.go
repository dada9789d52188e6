// Package discovery asks an MCP server which tools it has.
package discovery

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/upstream"
)

const timeout = 10 * time.Second

// Tools lists all of a server's tools. Its errors hold no secret.
func Tools(ctx context.Context, s upstream.Server, limits config.Limits) ([]wire.ServerTool, error) {
	ctx, stop := context.WithTimeoutCause(ctx, timeout, s.Failure("did not list its tools within %s", timeout))
	defer stop()
	l := &listing{server: s, limits: limits}
	l.ctx, l.fail = context.WithCancelCause(ctx)
	defer l.fail(nil)

	tools, err := l.list()
	switch {
	case err == nil:
		return tools, nil
	case l.ctx.Err() != nil:
		return nil, context.Cause(l.ctx)
	case fault.BadGateway.Is(err):
		return nil, err
	default:
		return nil, s.Failure("did not list its tools: %.300s", s.Masker().Mask([]byte(err.Error())))
	}
}

// listing is one attempt to list a server's tools. It is also the SDK's HTTP transport. Without that, the
// SDK would run past the deadline, and would retry or reword errors that should end the attempt.
type listing struct {
	server   upstream.Server
	limits   config.Limits
	ctx      context.Context
	fail     context.CancelCauseFunc
	received atomic.Int64 // Bytes read, over all replies.
}

func (l *listing) list() ([]wire.ServerTool, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "tabwire", Version: wire.Version}, nil)
	session, err := client.Connect(l.ctx, l.transport(), nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()

	tools := []wire.ServerTool{}
	masker := l.server.Masker()
	if offered := session.InitializeResult().Capabilities; offered != nil && offered.Tools == nil {
		return tools, nil
	}
	for tool, err := range session.Tools(l.ctx, nil) {
		if err != nil {
			return nil, err
		}
		if len(tools) == l.limits.Tools {
			return nil, l.server.Failure("has over %d tools (TABWIRE_MAX_TOOLS)", l.limits.Tools)
		}
		if tool == nil || tool.Name == "" {
			return nil, errors.New("a tool has no name")
		}
		name := string(masker.Mask([]byte(tool.Name)))
		tools = append(tools, wire.ServerTool{Name: name, Annotations: hintsOf(tool.Annotations)})
	}
	return tools, nil
}

func hintsOf(annotations *mcp.ToolAnnotations) (hints wire.Hints) {
	if annotations == nil {
		return hints
	}
	if annotations.ReadOnlyHint {
		hints.ReadOnly = new(true)
	}
	hints.Destructive = annotations.DestructiveHint
	return hints
}

func (l *listing) transport() mcp.Transport {
	client := &http.Client{Transport: l}
	if l.server.Transport == wire.TransportSSE {
		return &mcp.SSEClientTransport{Endpoint: l.server.Endpoint, HTTPClient: client}
	}
	return &mcp.StreamableClientTransport{Endpoint: l.server.Endpoint, HTTPClient: client, DisableStandaloneSSE: true}
}

func (l *listing) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.server.Client().Transport.RoundTrip(request.WithContext(l.ctx))
	if err != nil {
		if request.Method != http.MethodDelete { // DELETE only closes the session, so its failure does not matter.
			l.fail(err)
		}
		return nil, err
	}
	response.Body = countedBody{response.Body, l}
	return response, nil
}

// countedBody fails the listing once the server has sent more than the catalog limit.
type countedBody struct {
	io.ReadCloser
	*listing
}

func (b countedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	total := b.received.Add(int64(n))
	if config.Size(total) > b.limits.Catalog {
		b.fail(b.server.Failure("sent over %s for its tools (TABWIRE_MAX_CATALOG)", b.limits.Catalog))
		return 0, context.Cause(b.ctx)
	}
	return n, err
}
