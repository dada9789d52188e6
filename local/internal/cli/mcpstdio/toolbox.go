package mcpstdio

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// Toolbox is a set of tools that this process serves itself.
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
	m, _ := parse(request.Body) // The relay posts only messages that it has parsed.
	if !m.IsRequest() {
		return apiclient.MCPReply{}, nil
	}
	if m.Method == protocol.MethodCallTool {
		return apiclient.MCPReply{Response: g.call(ctx, m)}, nil
	}
	result, ok := openingResult(m)
	if !ok {
		return apiclient.MCPReply{Response: m.fail(protocol.CodeMethodNotFound, "Only tools are served here")}, nil
	}
	if m.Method == protocol.MethodListTools {
		result.Tools = append(result.Tools, g.Tools(ctx)...)
	}
	return apiclient.MCPReply{Response: m.Success(result)}, nil
}

func (g toolboxGateway) call(ctx context.Context, m *message) protocol.Message {
	arguments := m.params.Arguments
	if wire.Absent(arguments) {
		arguments = json.RawMessage("{}")
	}
	if m.params.Name == "" || !wire.IsObject(arguments) {
		return m.fail(protocol.CodeInvalidParams, "params needs a name, and its arguments must be an object")
	}
	result := localResult{ToolResult: new(g.Call(ctx, m.params.Name, arguments))}
	if m.modern() {
		result.ResultType = protocol.ResultComplete
	}
	return m.Success(result)
}

// localResult is a result that this process makes itself. Each method sets only its own fields.
type localResult struct {
	protocol.ResultFields
	*server.ToolResult
	ProtocolVersion   string                `json:"protocolVersion,omitzero"`
	ServerInfo        server.Implementation `json:"serverInfo,omitzero"`
	SupportedVersions []string              `json:"supportedVersions,omitzero"`
	Tools             []server.Tool         `json:"tools,omitzero"`
}

// openingResult answers the requests that a host sends when it starts, as a server with no tools would.
// It returns false for any other request.
func openingResult(m *message) (localResult, bool) {
	serverInfo := server.Implementation{Name: "tabwire", Version: wire.Version}
	var result localResult
	switch {
	case m.Method == protocol.MethodInitialize && !m.modern():
		result.ProtocolVersion = protocol.NegotiateVersion(m.params.ProtocolVersion)
		result.ServerInfo = serverInfo
	case m.Method == protocol.MethodDiscover && m.modern():
		result.SupportedVersions = protocol.Versions()
	case m.Method == protocol.MethodListTools:
		result.Tools = []server.Tool{}
	default:
		return localResult{}, false
	}
	if m.modern() {
		result.ResultType = protocol.ResultComplete
		result.ResultFields.Meta = map[string]any{protocol.MetaServerInfo: serverInfo}
		result.ForbidCaching()
	}
	return result, true
}
