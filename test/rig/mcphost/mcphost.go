// Package mcphost plays an MCP host that starts its server as a program, with the official Go SDK.
package mcphost

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabwire/tabwire/test/rig"
)

// A protocol version of each era of MCP.
const (
	Modern = "2026-07-28"
	Legacy = "2025-06-18"
)

// InBothEras runs a subtest for each of the two versions.
func InBothEras(t *testing.T, test func(t *testing.T, version string)) {
	t.Helper()
	for _, version := range []string{Modern, Legacy} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, version)
		})
	}
}

// Host is the SDK's client on `tabwire mcp`. It fails on any output that is not protocol.
type Host struct {
	*mcp.ClientSession
	t        testing.TB
	Changed  chan struct{}
	Progress chan string
}

// Start connects the SDK's client to a command, which speaks MCP on its standard streams.
func Start(t testing.TB, command *exec.Cmd, version string) *Host {
	t.Helper()
	h := &Host{t: t, Changed: make(chan struct{}, 100), Progress: make(chan string, 100)}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { h.Changed <- struct{}{} },
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			h.Progress <- fmt.Sprint(r.Params.ProgressToken, " ", r.Params.Progress, " ", r.Params.Message)
		},
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{
				Action: "accept", Content: rig.Object{"response": "yes to " + r.Params.Message},
			}, nil
		},
	})
	var err error
	h.ClientSession, err = client.Connect(t.Context(), &mcp.CommandTransport{Command: command},
		&mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := h.Close(); err != nil {
			t.Errorf("the relay did not end cleanly: %v", err)
		}
	})
	if got := h.InitializeResult(); got.ProtocolVersion != version || !got.Capabilities.Tools.ListChanged {
		t.Fatalf("the relay speaks %s, with %+v", got.ProtocolVersion, got.Capabilities.Tools)
	}
	return h
}

// Lists reports whether a tool is listed now.
func (h *Host) Lists(name string) bool {
	h.t.Helper()
	list, err := h.ListTools(h.t.Context(), nil)
	if err != nil {
		h.t.Fatal(err)
	}
	return slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == name })
}

// AwaitListing lists again only when told to, as a host does.
func (h *Host) AwaitListing(name string, want bool) {
	h.t.Helper()
	for {
		rig.Receive(h.t, "tools/list_changed", h.Changed)
		if h.Lists(name) == want {
			return
		}
	}
}

// Begin calls a tool, and returns a function that waits for its text or its error.
func (h *Host) Begin(ctx context.Context, name string) func() string {
	done := make(chan string, 1)
	go func() {
		result, err := h.CallTool(ctx, &mcp.CallToolParams{Name: name, Meta: mcp.Meta{"progressToken": "token"}})
		if err != nil {
			done <- "error: " + err.Error()
		} else {
			done <- result.Content[0].(*mcp.TextContent).Text
		}
	}()
	return func() string { return rig.Receive(h.t, "the result of "+name, done) }
}

// Wrap returns a host for a session that is connected already. It hears no notifications.
func Wrap(t testing.TB, session *mcp.ClientSession) *Host { return &Host{ClientSession: session, t: t} }
