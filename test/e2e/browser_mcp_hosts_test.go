package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabwire/tabwire/test/internal/node"
	"github.com/tabwire/tabwire/test/rig"
)

const (
	modernMCP = "2026-07-28"
	legacyMCP = "2025-11-25"
	tabPrefix = "shadowclaw_client_"
)

// sdkHost is an official MCP client, with one call at a time.
type sdkHost struct {
	t *testing.T
	// events are JSON objects with one key: connected, progress, question, result or error.
	events chan string
	call   func(tool string, arguments rig.Object)
	answer func(action string, content rig.Object)
	cancel func()
	close  func()
}

// next returns the next event, which must be of that kind.
func (h *sdkHost) next(kind string) string {
	h.t.Helper()
	event := rig.Receive(h.t, "the host's next "+kind, h.events)
	value := rig.Pick(event, kind)
	if value == "" {
		h.t.Fatalf("the host got %.1000s, want %s", event, kind)
	}
	return value
}

// want is next, and compares values in the event: a path, what is there, and so on.
func (h *sdkHost) want(kind string, pairs ...string) {
	h.t.Helper()
	event := h.next(kind)
	for i := 0; i < len(pairs); i += 2 {
		if got := rig.Pick(event, pairs[i]); got != pairs[i+1] {
			h.t.Fatalf("%s is %q, want %q, in the %s %.1000s", pairs[i], got, pairs[i+1], kind, event)
		}
	}
}

// goHost connects the Go SDK's client.
func goHost(t *testing.T, s *rig.Server, version string, stdio bool) *sdkHost {
	t.Helper()
	h := &sdkHost{t: t, events: make(chan string, 1000)}
	emit := func(kind string, value any) {
		event, _ := json.Marshal(rig.Object{kind: value})
		h.events <- string(event)
	}
	answers, closing := make(chan *mcp.ElicitResult, 1), make(chan struct{})
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { emit("progress", r.Params) },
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
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: bearerTransport(s.Token)}}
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
		params := &mcp.CallToolParams{Name: tabPrefix + tool, Arguments: arguments}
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
	driver := exec.CommandContext(t.Context(), findTypeScriptClient(t), "testdata/host.mjs")
	driver.Stderr = t.Output()
	stdin, _ := driver.StdinPipe()
	stdout, _ := driver.StdoutPipe()
	if err := driver.Start(); err != nil {
		t.Fatal(err)
	}
	h := &sdkHost{t: t, events: make(chan string, 1000)}
	go func() {
		defer close(h.events)
		lines := bufio.NewScanner(stdout)
		lines.Buffer(nil, 1<<20)
		for lines.Scan() {
			h.events <- lines.Text()
		}
	}()
	h.close = sync.OnceFunc(func() {
		_ = stdin.Close()
		_ = driver.Wait()
	})
	t.Cleanup(h.close)

	order := func(value rig.Object) { _ = json.NewEncoder(stdin).Encode(value) } // A driver that died ends h.events.
	h.call = func(tool string, arguments rig.Object) {
		order(rig.Object{"call": tabPrefix + tool, "arguments": arguments})
	}
	h.cancel = func() { order(rig.Object{"cancel": true}) }
	h.answer = func(action string, content rig.Object) {
		order(rig.Object{"answer": &mcp.ElicitResult{Action: action, Content: content}})
	}
	if !stdio {
		order(rig.Object{"modern": version == modernMCP, "url": s.URL + "/mcp", "token": s.Token})
		return h
	}
	relay, env := s.CLICommand("mcp"), map[string]string{}
	for _, variable := range relay.Env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	order(rig.Object{"modern": version == modernMCP, "command": relay.Path, "args": relay.Args[1:], "cwd": relay.Dir, "env": env})
	return h
}

// findTypeScriptClient returns the path of Node.js.
func findTypeScriptClient(t *testing.T) string {
	t.Helper()
	node.Package(t, "@modelcontextprotocol/client")
	return node.Find(t, 20)
}
