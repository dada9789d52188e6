// Package relay is the passthrough: it serves /relay/{slug}, where a launched
// agent uses some of another MCP server's tools without holding that server's
// credential. It keeps nothing between requests, and does not translate: host
// and server agree on the era and the transport between themselves.
package relay

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/broker"
	"github.com/tabwire/tabwire/shared/broker/upstream"
	"github.com/tabwire/tabwire/shared/db/keyring"
)

// Deps is the services that the function needs.
type Deps struct {
	API    *httpapi.API
	Audit  *audit.Trail
	Broker *broker.Broker
	Config config.Config
	Guard  *access.Guard
	Keys   *keyring.Keyring
}

// Handler serves the function's routes.
func Handler(d Deps) http.Handler {
	serve := func(method func(*pass) error) httpapi.Handler {
		return func(x *httpapi.Exchange) error { return method(&pass{Deps: d, x: x, out: output{x: x}}) }
	}
	return d.API.Function(routes.Relay, httpapi.Handlers{
		routes.PostRelay:       serve((*pass).post),
		routes.StreamRelay:     serve((*pass).get),
		routes.EndRelaySession: serve((*pass).delete),
	})
}

// pass is one request on its way up, and its reply on the way down.
type pass struct {
	Deps
	x      *httpapi.Exchange
	out    output
	server upstream.Server
	masker upstream.Masker
	// message is empty unless the request is a POST.
	message message
	// record is set for a tools/call. outcome is what became of it, if that is known.
	record  *audit.Record
	outcome audit.Outcome
	size    int
}

func (p *pass) findServer() (err error) {
	p.server, err = p.Broker.Upstream(p.x.Context(), p.x.Request.PathValue("slug"))
	p.masker = p.server.Masker()
	return err
}

// isSSE reports the older transport, in which every answer comes down one GET.
func (p *pass) isSSE() bool { return p.server.Transport == wire.TransportSSE }

func (p *pass) isBuffered() bool { return !p.Config.Platform.CanStream() }

func (p *pass) get() error {
	switch err := p.findServer(); {
	case err != nil:
		return err
	case p.isBuffered() && p.isSSE():
		return fault.NotHere.New("An sse server needs a streamed reply, which sam local cannot give")
	case p.isBuffered():
		return fault.BadMethod.New("sam local cannot stream, so there is nothing to GET")
	}
	return p.out.finish(nil, p.forward(nil))
}

func (p *pass) delete() error {
	if err := p.findServer(); err != nil {
		return err
	}
	return p.out.finish(nil, p.forward(nil))
}

// forward sends the request up and the reply down, for as long as the launch lasts.
func (p *pass) forward(body []byte) error {
	ctx, stop := p.watch()
	defer stop()
	request, err := p.newRequest(ctx, body)
	if err != nil {
		return err
	}
	if p.record != nil && p.outcome != audit.Denied {
		if err := p.record.Start(); err != nil {
			return err
		}
	}
	// Not Do, whose errors would tell the agent the server's URL.
	response, err := p.server.Client().Transport.RoundTrip(request)
	p.x.ReleaseBody()
	if err == nil {
		defer response.Body.Close()
		err = p.bringDown(ctx, response)
	}
	if err != nil && ctx.Err() != nil {
		return p.whyEnded(ctx)
	}
	return err
}

func (p *pass) newRequest(ctx context.Context, body []byte) (request *http.Request, err error) {
	from, url := p.x.Request, p.server.Endpoint
	if p.isSSE() && from.Method != http.MethodGet {
		if url, err = p.unseal(endpointParameter, p.x.Query(endpointParameter)); err != nil {
			return nil, err
		}
	}
	if request, err = http.NewRequestWithContext(ctx, from.Method, url, bytes.NewReader(body)); err != nil {
		return nil, p.server.Failure("has an endpoint that is not a URL")
	}
	for name := range from.Header {
		if p.goesUp(name) {
			request.Header.Set(name, from.Header.Get(name)) // The first value, which is the one that was checked.
		}
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if sealed := from.Header.Get(sessionHeader); sealed != "" {
		id, err := p.unseal(sessionHeader, sealed)
		if err != nil {
			return nil, err
		}
		request.Header.Set(sessionHeader, id)
	}
	return request, nil
}

// goesUp is the allow-list of request headers.
func (p *pass) goesUp(header string) bool {
	method := p.message.Method
	switch header {
	case "Accept", "Mcp-Protocol-Version", "Last-Event-Id":
		return true
	case "Mcp-Method":
		return method != ""
	case "Mcp-Name":
		return slices.Contains([]string{methodCall, "prompts/get", "resources/read"}, method) || strings.HasPrefix(method, "tasks/")
	}
	return method == methodCall && strings.HasPrefix(header, "Mcp-Param-")
}
