// Package discovery owns asking an MCP server which tools it has.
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
	v := &visit{server: s, limits: limits}
	v.ctx, v.fail = context.WithCancelCause(ctx)
	defer v.fail(nil)

	tools, err := v.list()
	switch {
	case err == nil:
		return tools, nil
	case v.ctx.Err() != nil:
		return nil, context.Cause(v.ctx)
	case fault.BadGateway.Is(err):
		return nil, err
	default:
		return nil, s.Failure("did not list its tools: %.300s", s.Masker().Mask([]byte(err.Error())))
	}
}

// visit is one listing. It is also the SDK's HTTP transport, since the SDK
// would otherwise outlast the deadline, and reword or retry what should end the visit.
type visit struct {
	server   upstream.Server
	limits   config.Limits
	ctx      context.Context
	fail     context.CancelCauseFunc
	received atomic.Int64
}

func (v *visit) list() ([]wire.ServerTool, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "tabwire", Version: wire.Version}, nil)
	session, err := client.Connect(v.ctx, v.transport(), nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()

	tools, masker := []wire.ServerTool{}, v.server.Masker()
	if offered := session.InitializeResult().Capabilities; offered != nil && offered.Tools == nil {
		return tools, nil
	}
	for tool, err := range session.Tools(v.ctx, nil) {
		if err != nil {
			return nil, err
		}
		if len(tools) == v.limits.Tools {
			return nil, v.server.Failure("has over %d tools (TABWIRE_MAX_TOOLS)", v.limits.Tools)
		}
		if tool == nil || tool.Name == "" {
			return nil, errors.New("a tool has no name")
		}
		tools = append(tools, wire.ServerTool{Name: string(masker.Mask([]byte(tool.Name))), Annotations: hintsOf(tool.Annotations)})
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

func (v *visit) transport() mcp.Transport {
	client := &http.Client{Transport: v}
	if v.server.Transport == wire.TransportSSE {
		return &mcp.SSEClientTransport{Endpoint: v.server.Endpoint, HTTPClient: client}
	}
	return &mcp.StreamableClientTransport{Endpoint: v.server.Endpoint, HTTPClient: client, DisableStandaloneSSE: true}
}

func (v *visit) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := v.server.Client().Transport.RoundTrip(request.WithContext(v.ctx))
	if err != nil {
		if request.Method != http.MethodDelete { // Failing to close the session is no reason for anything.
			v.fail(err)
		}
		return nil, err
	}
	response.Body = countedBody{response.Body, v}
	return response, nil
}

type countedBody struct {
	io.ReadCloser
	*visit
}

func (b countedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if config.Size(b.received.Add(int64(n))) > b.limits.Catalog {
		b.fail(b.server.Failure("sent over %s for its tools (TABWIRE_MAX_CATALOG)", b.limits.Catalog))
		return 0, context.Cause(b.ctx)
	}
	return n, err
}
