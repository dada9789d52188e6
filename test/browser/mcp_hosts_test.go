package browser_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabwire/tabwire/test/rig"
	"github.com/tabwire/tabwire/test/rig/node"
)

// sdkHost is an official MCP client, with one call at a time.
type sdkHost struct {
	t *testing.T
	// The kinds of event are connected, progress, question, result and error.
	rig.Events
	call   func(tool string, arguments rig.Object)
	answer func(action string, content rig.Object)
	cancel func()
	close  func()
}

// goHost connects the Go SDK's client.
func goHost(t *testing.T, s *rig.Server, version string, stdio bool) *sdkHost {
	t.Helper()
	h := &sdkHost{t: t, Events: rig.NewEvents(t)}
	emit := func(kind string, value any) {
		event, _ := json.Marshal(rig.Object{kind: value})
		h.C <- string(event)
	}
	answers, closing := make(chan *mcp.ElicitResult, 1), make(chan struct{})
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			emit("progress", r.Params)
		},
		ElicitationHandler: func(ctx context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			emit("question", r.Params)
			select {
			case answer := <-answers:
				return answer, nil
			case <-closing:
				return nil, mcp.ErrConnectionClosed
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		},
	})
	var transport mcp.Transport = &mcp.StreamableClientTransport{
		Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: rig.BearerTransport(s.Token)},
	}
	if stdio {
		transport = &mcp.CommandTransport{Command: s.CLICommand("mcp")}
	}
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	h.close = sync.OnceFunc(func() {
		close(closing) // Close waits for a question that is still open.
		_ = session.Close()
	})
	t.Cleanup(h.close)
	listed, err := session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	emit("connected", rig.Object{"version": session.InitializeResult().ProtocolVersion, "tools": listed.Tools})

	h.answer = func(action string, content rig.Object) {
		answers <- &mcp.ElicitResult{Action: action, Content: content}
	}
	h.call = func(tool string, arguments rig.Object) {
		ctx, cancel := context.WithCancel(t.Context())
		h.cancel = cancel
		params := &mcp.CallToolParams{Name: rig.TabPrefix + tool, Arguments: arguments}
		params.SetProgressToken(tool)
		go func() {
			if result, err := session.CallTool(ctx, params); err != nil {
				emit("error", err.Error())
			} else {
				emit("result", result)
			}
		}()
	}
	return h
}

// typeScriptHost connects the official TypeScript client, by way of testdata/host.mjs.
func typeScriptHost(t *testing.T, s *rig.Server, version string, stdio bool) *sdkHost {
	t.Helper()
	driver := node.Start(t, findTypeScriptClient(t), "host.mjs")
	h := &sdkHost{t: t, Events: driver.Events, close: driver.Close}
	h.call = func(tool string, arguments rig.Object) {
		driver.Send(rig.Object{"call": rig.TabPrefix + tool, "arguments": arguments})
	}
	h.cancel = func() { driver.Send(rig.Object{"cancel": true}) }
	h.answer = func(action string, content rig.Object) {
		driver.Send(rig.Object{"answer": &mcp.ElicitResult{Action: action, Content: content}})
	}
	if !stdio {
		driver.Send(rig.Object{"modern": version == rig.ModernMCP, "url": s.URL + "/mcp", "token": s.Token})
		return h
	}
	relay, env := s.CLICommand("mcp"), map[string]string{}
	for _, variable := range relay.Env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	driver.Send(rig.Object{
		"modern": version == rig.ModernMCP, "command": relay.Path, "args": relay.Args[1:], "cwd": relay.Dir, "env": env,
	})
	return h
}

// findTypeScriptClient returns the path of Node.js.
func findTypeScriptClient(t *testing.T) string {
	t.Helper()
	node.Package(t, "@modelcontextprotocol/client")
	return node.Find(t, 20)
}
