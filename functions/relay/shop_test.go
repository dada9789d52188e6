package relay_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabwire/tabwire/test/rig"
)

// shopSecret has characters that JSON encoders spell differently.
const shopSecret = "hush/hush<0123456789>"

// shop is an MCP server of someone else's, which records what reaches it.
type shop struct {
	URL string

	mu       sync.Mutex
	received []string
}

func serveShop(t *testing.T, handler http.Handler) *shop {
	s := &shop{}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.mu.Lock()
		s.received = append(s.received, fmt.Sprint(r.Method, " ", r.URL, " ", r.Header, " ", string(body)))
		s.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		site.CloseClientConnections() // A Lambda holds its stream after the host has gone.
		site.Close()
	})
	s.URL = site.URL
	return s
}

func (s *shop) heard() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.received, "\n")
}

// sdkShop has two tools a page, and a resource. Its tool "slow" returns once released.
func sdkShop(released <-chan struct{}) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, &mcp.ServerOptions{PageSize: 2})
	add := func(name string, hints *mcp.ToolAnnotations, run mcp.ToolHandler) {
		server.AddTool(&mcp.Tool{Name: name, Annotations: hints, InputSchema: rig.Object{"type": "object"}}, run)
	}
	say := func(text any) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(text)}}}, nil
	}
	echo := func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return say(string(call.Params.Arguments))
	}
	add("search", &mcp.ToolAnnotations{ReadOnlyHint: true}, echo)
	add("buy", &mcp.ToolAnnotations{DestructiveHint: new(true)}, echo)
	add("cancel", nil, echo)
	add("slow", nil, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
			ProgressToken: call.Params.GetProgressToken(), Progress: 1,
		})
		select {
		case <-released:
		case <-ctx.Done():
		}
		return say("done")
	})
	add("ask", nil, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if answer, ok := call.Params.InputResponses["sure"].(*mcp.ElicitResult); ok {
			return say(answer.Action)
		}
		form := &mcp.ElicitParams{
			Message: "Sure?", RequestedSchema: rig.Object{"type": "object", "properties": rig.Object{}},
		}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"sure": form}, RequestState: "asked"}, nil
	})
	server.AddResource(&mcp.Resource{Name: "orders", URI: "shop://orders"},
		func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "shop://orders", Text: "none"}}}, nil
		})
	return server
}

func streamableShop(server *mcp.Server, options mcp.StreamableHTTPOptions) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options)
}

func sseShop(server *mcp.Server) http.Handler {
	return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

// registerShop puts a server in the catalog with its secret. Its tools are discovered unless they are named.
func registerShop(s *rig.Server, slug, transport string, at *shop, tools ...string) rig.Reply {
	s.Admin().Do("PUT", "/api/mcp/vault/"+slug+"-key", rig.Object{"origin": at.URL, "value": shopSecret}).Want(200)
	spec := rig.Object{
		"slug": slug, "transport": transport, "endpoint": at.URL + "/mcp", "credential": "vault:" + slug + "-key",
	}
	if tools != nil {
		spec["tools"] = tools
	}
	return s.Admin().Post("/api/mcp/local", spec).Want(200)
}

// shopper is a launched agent with one server.
type shopper struct {
	rig.Client // At the server's URL, with the token.
	token      string
}

// launchShopper binds some tools of a server, or else all of it.
func launchShopper(s *rig.Server, session, slug string, tools ...string) shopper {
	s.BindPersona(session, rig.Binding(slug, tools...))
	launch := s.LaunchConfig(session, session).Want(200, "Bearer ")
	entry := "mcpConfig.mcpServers." + slug
	authorization := launch.Get(entry + ".headers.Authorization")
	client := s.As(rig.Headers{"Authorization": authorization, "Accept": "application/json, text/event-stream"})
	return shopper{client.At(launch.Get(entry + ".url")), strings.TrimPrefix(authorization, "Bearer ")}
}

func (a shopper) with(header, value string) shopper { return shopper{a.With(header, value), a.token} }

func (a shopper) send(method string, params rig.Object) rig.Reply {
	return a.Post("", rig.Object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

func (a shopper) call(tool string) rig.Reply { return a.send("tools/call", rig.Object{"name": tool}) }

func (a shopper) connect(t *testing.T, transport string, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	client := &http.Client{Transport: rig.BearerTransport(a.token)}
	var over mcp.Transport = &mcp.StreamableClientTransport{Endpoint: a.URL, HTTPClient: client}
	if transport == "sse" {
		over = &mcp.SSEClientTransport{Endpoint: a.URL, HTTPClient: client}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, options).
		Connect(t.Context(), over, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// listen opens a stream, and gives the data of each event. The channel closes with the stream.
func (a shopper) listen(t *testing.T, method, body string) <-chan string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*rig.Timeout)
	t.Cleanup(cancel)
	request, _ := http.NewRequestWithContext(ctx, method, a.URL, strings.NewReader(body))
	for name, value := range a.Headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // Its reader closes it.
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s gave %v, %v", method, response, err)
	}
	events := make(chan string, 100)
	go func() {
		defer close(events)
		defer response.Body.Close()
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if data, _ := strings.CutPrefix(lines.Text(), "data: "); data != lines.Text() && data != "" {
				events <- data
			}
		}
	}()
	return events
}

// shopCall is the text of a call's result, or of its error.
func shopCall(ctx context.Context, session *mcp.ClientSession, params *mcp.CallToolParams) string {
	result, err := session.CallTool(ctx, params)
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

// awaitRelayAudit waits for the rows of the session "one" to be these, as "tool outcome" and oldest first.
func awaitRelayAudit(t *testing.T, s *rig.Server, want ...string) {
	t.Helper()
	var got []string
	defer func() {
		if t.Failed() {
			t.Logf("the audit has %q", got)
		}
	}()
	rig.Eventually(t, fmt.Sprintf("the audit to have %q", want), func() bool {
		var page struct {
			Entries []struct{ Via, Tool, Target, Outcome string }
		}
		s.Admin().Get("/api/audit?client=one").Want(200).Decode(&page)
		got = nil
		for _, row := range slices.Backward(page.Entries) {
			if row.Via == "relay" && row.Target == "shop" {
				got = append(got, row.Tool+" "+row.Outcome)
			}
		}
		return slices.Equal(got, want)
	})
}
