//go:build slow && unix

package chaos

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/tabwire/tabwire/test/rig"
)

// socket is one WebSocket of a page. Unlike an event stream, it carries the results too, so they break with it.
type socket struct {
	*websocket.Conn
	ctx      context.Context // ends with it
	awaiting sync.Map        // by a message's id: a channel for whether it was acknowledged
}

// frame is an envelope from the server.
type frame struct {
	Type, ReplyTo string
	Payload       struct {
		command
		PingMs int
	}
}

// listenOnSocket reads one socket to its end.
func (p *page) listenOnSocket() {
	ctx, hangUp := context.WithCancel(p.ctx)
	defer hangUp()
	watchdog, silence := time.AfterFunc(requestTimeout, hangUp), requestTimeout
	defer watchdog.Stop()
	options := &websocket.DialOptions{HTTPHeader: http.Header{"X-Control-Token": {p.streams.token}}}
	if p.resuming {
		options.Subprotocols = []string{"tabwire"}
	}
	runner := p.streams.urls[int(p.streams.at.Add(1))%len(p.streams.urls)]
	conn, response, err := websocket.Dial(ctx, runner+"/ws/control", options) //nolint:bodyclose // Dial owns it.
	if err != nil {
		return
	}
	defer conn.CloseNow() //nolint:errcheck // It is broken or abandoned by then.
	defer p.via.Store(nil)
	defer p.socket.Store(nil)

	s := &socket{Conn: conn, ctx: ctx}
	_ = wsjson.Write(ctx, conn, envelope("client:register", p.registration())) // If this fails, so does the read.
	for ; ; watchdog.Reset(silence) {
		var f frame
		if wsjson.Read(ctx, conn, &f) != nil {
			return
		}
		switch waiter, awaited := s.awaiting.Load(f.ReplyTo); {
		case awaited:
			waiter.(chan bool) <- f.Type == "server:ack"
		case f.Type == "server:registered":
			p.socket.Store(s)
			silence = p.connected(response, f.Payload.PingMs)
		case f.Type == "server:error" && p.socket.Load() == nil: // The register was refused.
			return
		case f.Type == "command:execute" || f.Type == "command:cancel":
			p.receive(f.Type, f.Payload.command)
		}
	}
}

// sendOnSocket reports whether the server acknowledged the message, which a stock tab never hears.
func (p *page) sendOnSocket(message rig.Object) bool {
	for {
		s := p.socket.Load()
		if !p.resuming {
			if s != nil {
				_ = wsjson.Write(s.ctx, s.Conn, message)
			}
			return false
		}
		if s != nil && s.ask(message) {
			return true
		}
		if !sleep(p.ctx, retryPause) {
			return false
		}
	}
}

// ask waits for the answer for as long as the socket lasts.
func (s *socket) ask(message rig.Object) bool {
	acknowledged := make(chan bool, 1)
	s.awaiting.Store(message["id"], acknowledged)
	defer s.awaiting.Delete(message["id"])
	if wsjson.Write(s.ctx, s.Conn, message) != nil {
		return false
	}
	select {
	case ok := <-acknowledged:
		return ok
	case <-s.ctx.Done():
		return false
	}
}
