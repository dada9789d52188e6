// Package socket serves tabs over one two-way connection: a WebSocket at
// /ws/control, or a WebRTC data connection to the runner's peer. The messages
// and the delivery are those of the event stream and its POSTs.
package socket

import (
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/tabs/streams"
)

const (
	// subprotocol is offered by tabs that want acknowledgements and pings. Over WebRTC it is the label.
	subprotocol = "tabwire"
	// tokenPrefix starts a second subprotocol, the only header that a page can set on a socket.
	tokenPrefix = "tabwire.token."

	closeUnauthorized websocket.StatusCode = 4001
	closeForbidden    websocket.StatusCode = 4003

	// registerWithin is how long a socket may stay unregistered, since no limit on streams counts it yet.
	registerWithin = 30 * time.Second
)

// Deps is the services that a socket needs.
type Deps struct {
	API    *httpapi.API
	Guard  *access.Guard
	Hub    *streams.Hub
	Inbox  *streams.Inbox
	Limits config.Limits
}

// Handler serves the route.
func Handler(d Deps) http.Handler {
	return d.API.Function(routes.Socket, httpapi.Handlers{
		routes.OpenSocket: func(x *httpapi.Exchange) error { return serve(d, x) },
	})
}

func serve(d Deps, x *httpapi.Exchange) error {
	if !strings.EqualFold(x.Request.Header.Get("Upgrade"), "websocket") {
		return fault.BadRequest.New("This route takes a WebSocket upgrade; a proxy in between may have dropped it")
	}
	who, refusal := d.Guard.Authorize(withOfferedToken(x.Request), access.ScopeClient)
	conn, err := websocket.Accept(x.Writer, x.Request, &websocket.AcceptOptions{
		Subprotocols:       []string{subprotocol},
		InsecureSkipVerify: true, // The origin has passed our own check.
	})
	if err != nil {
		return nil //nolint:nilerr // Accept has replied.
	}
	conn.SetReadLimit(-1) // Reading applies our own limit, which can be named in the refusal.
	s := &session{
		Deps: d, channel: webSocket{conn, d.Limits}, transport: "websocket", who: who,
		extended: conn.Subprotocol() == subprotocol,
	}
	if refusal == nil {
		refusal = s.run(context.WithoutCancel(x.Context()))
	}
	closeSocket(conn, x, refusal)
	s.reading.Wait()
	return nil
}

func withOfferedToken(r *http.Request) *http.Request {
	for offer := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if encoded, ok := strings.CutPrefix(strings.TrimSpace(offer), tokenPrefix); ok {
			token, err := base64.RawURLEncoding.DecodeString(encoded)
			if err != nil || len(token) == 0 {
				token = []byte(offer) // This makes it a wrong token, rather than no token.
			}
			r = r.Clone(r.Context())
			r.Header.Set("X-Control-Token", string(token))
			break
		}
	}
	return r
}

// closeReasonMax is what fits in a close frame.
const closeReasonMax = 120

func closeSocket(conn *websocket.Conn, x *httpapi.Exchange, cause error) {
	if cause == nil {
		_ = conn.Close(websocket.StatusTryAgainLater, "The stream has ended: reconnect")
		return
	}
	problem := x.Explain(cause)
	code, reason := websocket.StatusTryAgainLater, problem.Message
	switch problem.Status {
	case http.StatusUnauthorized:
		code, reason = closeUnauthorized, "Unauthorized"
	case http.StatusForbidden:
		code = closeForbidden
	case http.StatusRequestEntityTooLarge:
		code = websocket.StatusMessageTooBig
	}
	_ = conn.Close(code, strings.ToValidUTF8(reason[:min(len(reason), closeReasonMax)], ""))
}

// webSocket is a [channel] that ignores binary frames.
type webSocket struct {
	conn   *websocket.Conn
	limits config.Limits
}

func (s webSocket) read(ctx context.Context, share *httpapi.Reservation) ([]byte, error) {
	kind, reader, err := s.conn.Reader(ctx)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	stalled := time.AfterFunc(s.limits.Stall, func() { _ = s.conn.CloseNow() })
	defer stalled.Stop()
	frame, err := share.Read(ctx, reader, func(bytes int) { stalled.Reset(s.limits.TimeLeftToRead(start, bytes)) })
	if kind != websocket.MessageText {
		return nil, err
	}
	return frame, err
}

func (s webSocket) Send(_ string, envelope []byte) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stalled := time.AfterFunc(s.limits.Stall, cancel)
	defer stalled.Stop()
	if len(envelope) <= httpapi.WriteChunk {
		return s.conn.Write(ctx, websocket.MessageText, envelope)
	}
	message, err := s.conn.Writer(ctx, websocket.MessageText)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(envelope, httpapi.WriteChunk) {
		if _, err := message.Write(chunk); err != nil {
			return err
		}
		stalled.Reset(s.limits.Stall)
	}
	return message.Close()
}
