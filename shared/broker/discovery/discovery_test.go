package discovery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/upstream"
)

var limits = config.Limits{Tools: 5, Catalog: 8 << 10}

func serve(t *testing.T, transport string, handler http.Handler) upstream.Server {
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	return upstream.Server{
		Slug: "s", Transport: transport, Endpoint: site.URL, Header: "Authorization", Secret: "Bearer hush",
		Entry: "key",
	}
}

func offering(tools int, description string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, &mcp.ServerOptions{PageSize: 2})
	for i := range tools {
		server.AddTool(&mcp.Tool{
			Name: fmt.Sprint("tool", i), Description: description, InputSchema: map[string]any{"type": "object"},
		}, nil)
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func TestFromNoToolsToTheLimit(t *testing.T) {
	for _, count := range []int{0, limits.Tools} {
		tools, err := Tools(t.Context(), serve(t, wire.TransportHTTP, offering(count, "")), limits)
		if err != nil || tools == nil || len(tools) != count {
			t.Errorf("got %v, %v; want %d tools", tools, err, count)
		}
	}
}

func TestFailuresNameTheirCauseAndNotTheSecret(t *testing.T) {
	elsewhere := serve(t, "", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("another origin was reached")
	})).Endpoint
	replying := func(status int, contentType, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("Location", elsewhere)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
			if contentType == "text/event-stream" { // Or its end could be noticed before its event.
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
			}
		}
	}
	for want, server := range map[string]upstream.Server{
		"TABWIRE_MAX_TOOLS":   serve(t, wire.TransportHTTP, offering(6, "")),
		"TABWIRE_MAX_CATALOG": serve(t, wire.TransportHTTP, offering(5, strings.Repeat("x", 2<<10))),
		"vault entry key":     serve(t, wire.TransportHTTP, replying(401, "text/plain", "hush")),
		"redirect":            serve(t, wire.TransportHTTP, replying(307, "text/plain", "")),
		"another origin": serve(t, wire.TransportSSE,
			replying(200, "text/event-stream", "event: endpoint\ndata: "+elsewhere+"\n\n")),
		"no [REDACTED]": serve(t, wire.TransportHTTP,
			replying(400, "application/json", `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"no hush"}}`)),
	} {
		_, err := Tools(t.Context(), server, limits)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASilentServerDoesNotOutlastTheCaller(t *testing.T) {
	for _, transport := range []string{wire.TransportHTTP, wire.TransportSSE} {
		ctx, cancel := context.WithCancel(t.Context())
		server := serve(t, transport, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			cancel()
			<-r.Context().Done()
		}))
		if _, err := Tools(ctx, server, limits); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", transport, err)
		}
	}
}
