package apiclient

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tabwire/tabwire/local/internal/cli/login"
	"github.com/tabwire/tabwire/shared/base/fault"
)

const (
	mcpPath = "/mcp"
	// restartMax is how long a message waits for a server that went away.
	restartMax = 30 * time.Second
	// callMax is above the server's longest wait. A call has no bound on
	// silence, since hanging up on it would cancel it.
	callMax = 15 * time.Minute
)

// Gateway calls /mcp for a process that outlives servers: when nothing listens
// at the address, it looks for the server again. It is safe for concurrent use.
type Gateway struct {
	find    func(context.Context) (*Client, error)
	client  atomic.Pointer[Client]
	reached atomic.Bool
	// foreign says that the address is the endpoint of any MCP server, which may know no idempotency keys.
	foreign bool
}

// NewGateway makes no request. find returns a [*ConnectionError] while there is no server to name.
func NewGateway(find func(context.Context) (*Client, error)) *Gateway { return &Gateway{find: find} }

// ForeignGateway calls the endpoint of any MCP server, through a client that
// brings its own credential. It never repeats a call that may have arrived.
func ForeignGateway(endpoint string, through *http.Client) *Gateway {
	c := &Client{config: Config{URL: endpoint, Patience: askingPatience}, http: through, account: new(login.Account)}
	return &Gateway{foreign: true, find: func(context.Context) (*Client, error) { return c, nil }}
}

func (g *Gateway) path() string {
	if g.foreign {
		return ""
	}
	return mcpPath
}

// Client is for the server found last. It is nil if none was.
func (g *Gateway) Client() *Client { return g.client.Load() }

// Reached reports whether a server has ever answered in MCP.
func (g *Gateway) Reached() bool { return g.reached.Load() }

// MCPRequest is one JSON-RPC message to post.
type MCPRequest struct {
	Header http.Header
	Body   []byte
	// Call marks a message that must not take effect twice.
	Call bool
	// NoRetry gives up at once on a server that is away.
	NoRetry bool
	// Linger keeps the reply open for so long after the context has ended.
	Linger time.Duration
	// OnEvent gets the notifications and requests that precede the response.
	OnEvent func(json.RawMessage)
}

// MCPReply is the server's answer to a message.
type MCPReply struct {
	// Session is the id that initialize minted.
	Session string
	// Response is nil for a message that was merely accepted.
	Response json.RawMessage
}

// Post sends a message, and repeats it through a restart of the server. If the
// server may have a call and did not answer it, the error is an [*UnsettledError].
func (g *Gateway) Post(ctx context.Context, m MCPRequest) (MCPReply, error) {
	d := delivery{gateway: g, message: m}
	d.request = request{method: http.MethodPost, path: g.path(), header: m.Header, body: m.Body, read: d.read}
	if m.Call && !g.foreign {
		d.request.key = rand.Text()
	}
	if m.Call {
		d.request.patience = callMax
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callMax)
		defer cancel()
	}
	var until time.Time
	for backoff := backoffFirst; ; backoff = min(2*backoff, backoffMax) {
		began := time.Now()
		err := d.attempt(ctx)
		// A long call may meet more than one restart.
		if until.IsZero() || (m.Call && time.Since(began) > restartMax/2) {
			until = time.Now().Add(restartMax)
		}
		repeatable := !m.NoRetry && (!g.foreign || !d.inDoubt)
		if Outage(err) && repeatable && (g.Reached() || d.inDoubt) && time.Now().Before(until) {
			select {
			case <-time.After(backoff):
				continue
			case <-ctx.Done():
			}
		}
		if err != nil && d.inDoubt {
			err = &UnsettledError{Err: err}
		}
		return d.reply, err
	}
}

// EndSession tells the server, once, that the session named in header is over.
func (g *Gateway) EndSession(ctx context.Context, header http.Header) error {
	d := delivery{gateway: g}
	d.request = request{method: http.MethodDelete, path: g.path(), header: header, read: d.read}
	return d.attempt(ctx)
}

// delivery is one message on its way.
type delivery struct {
	gateway *Gateway
	message MCPRequest
	request request
	reply   MCPReply
	client  *Client // of the current attempt

	// inDoubt says that the server at address, which took token, may have the call.
	inDoubt        bool
	address, token string
}

// attempt sends to the known address or, if nothing listens there, to a new one.
func (d *delivery) attempt(ctx context.Context) error {
	known := d.gateway.Client()
	var err error
	if known != nil {
		err = d.send(ctx, known)
		if e, ok := errors.AsType[*ConnectionError](err); !ok || e.Connected || ctx.Err() != nil {
			return err
		}
	}
	found, findErr := d.gateway.find(ctx)
	if findErr != nil || (known != nil && found.URL() == known.URL()) {
		return cmp.Or(err, findErr)
	}
	d.gateway.client.Store(found)
	return d.send(ctx, found)
}

func (d *delivery) send(parent context.Context, c *Client) (err error) {
	if err := parent.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	defer cancel()
	defer context.AfterFunc(parent, func() { time.AfterFunc(d.message.Linger, cancel) })()

	d.client = c
	if d.inDoubt && c.URL() != d.address {
		// Another database would not know the key, and would run the call again.
		// It would not know the token either.
		if !c.mayPresent(d.token) {
			return fault.Unauthorized.New("%s went away, and the server at %s is not known to be the same", d.address, c.URL())
		}
		return c.exchange(ctx, d.request, d.token, nil)
	}
	token, err := c.authorized(ctx, d.request, nil)
	if d.message.Call && !d.inDoubt && mayHaveArrived(err) {
		d.inDoubt, d.address, d.token = true, c.URL(), token
	}
	return err
}
