package mcpstdio

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// Toolbox is tools that this process serves itself.
type Toolbox interface {
	Tools(ctx context.Context) []server.Tool
	Call(ctx context.Context, name string, arguments json.RawMessage) server.ToolResult
}

// Serving returns a gateway that answers from a toolbox, with no server behind it.
func Serving(tools Toolbox) Gateway { return toolboxGateway{tools} }

type toolboxGateway struct{ Toolbox }

func (toolboxGateway) Reached() bool { return true }

func (toolboxGateway) EndSession(context.Context, http.Header) error { return nil }

func (g toolboxGateway) Post(ctx context.Context, request apiclient.MCPRequest) (apiclient.MCPReply, error) {
	m, problem := parse(request.Body)
	if problem != nil {
		return apiclient.MCPReply{}, errors.New(problem.Message)
	}
	if !m.isRequest() {
		return apiclient.MCPReply{}, nil
	}
	return apiclient.MCPReply{Response: wire.Encode(g.respond(ctx, m))}, nil
}

func (g toolboxGateway) respond(ctx context.Context, m *message) envelope {
	switch m.Method {
	case methodList:
		return success(toolList(m, g.Tools(ctx)))
	case methodCall:
		return g.call(ctx, m)
	}
	if result := standIn(m); result != nil {
		return success(result)
	}
	return failure(server.CodeMethodNotFound, "Only tools are served here")
}

func (g toolboxGateway) call(ctx context.Context, m *message) envelope {
	var params struct {
		Arguments json.RawMessage `json:"arguments"`
	}
	_ = json.Unmarshal(m.Params, &params) // Without parameters, the name is missing too.
	if wire.Absent(params.Arguments) {
		params.Arguments = json.RawMessage("{}")
	}
	if m.params.Name == "" || !wire.IsObject(params.Arguments) {
		return failure(server.CodeInvalidParams, "params needs a name, and its arguments must be an object")
	}
	result := struct {
		server.ToolResult
		ResultType string `json:"resultType,omitempty"`
	}{ToolResult: g.Call(ctx, m.params.Name, params.Arguments)}
	if m.modern() {
		result.ResultType = "complete"
	}
	return success(result)
}
