package httpapi

import (
	"context"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tabwire/tabwire/shared/api/inflight"
	"github.com/tabwire/tabwire/shared/base/logging"
)

// EventStream is a reply of server-sent events.
type EventStream struct {
	// flush gives up on a reader that stalls.
	flush func(parts ...[]byte) error
}

// EventStream starts the reply. Its headers go out with the first event.
func (x *Exchange) EventStream() EventStream {
	header := x.Writer.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-cache, no-transform")
	header.Set("X-Accel-Buffering", "no")
	x.Writer.WriteHeader(http.StatusOK)
	return EventStream{x.flush}
}

// Send writes one event, whose data is a single line.
func (s EventStream) Send(event string, data []byte) error {
	return s.flush([]byte("event: "+event+"\ndata: "), data, []byte("\n\n"))
}

// Forward writes an event that is framed already.
func (s EventStream) Forward(frame []byte) error { return s.flush(frame) }

// Ping writes a comment, which clients ignore.
func (s EventStream) Ping() error { return s.flush([]byte(": ping\n\n")) }

func (x *Exchange) flush(parts ...[]byte) error {
	for _, part := range parts {
		if _, err := x.Writer.Write(part); err != nil {
			return err
		}
	}
	controller := http.NewResponseController(x.Writer)
	err := controller.Flush()
	_ = controller.SetWriteDeadline(time.Time{}) // With a deadline, HTTP/2 would reset even an idle stream.
	return err
}

// LongStream calls serve once, with a context that ends when the reader hangs up. It may do so
// after the handler has returned: an HTTP/1 connection is taken over from net/http, whose
// buffers and deep stack would otherwise be most of what an idle tab costs.
func (x *Exchange) LongStream(serve func(context.Context, EventStream)) {
	hijacker, canHijack := x.out.Unwrap().(http.Hijacker)
	if !canHijack {
		serve(x.Context(), x.EventStream())
		return
	}
	x.Writer.Header().Set("Transfer-Encoding", "identity") // The reply ends with the connection.
	reply := x.EventStream()
	conn, _, err := hijacker.Hijack()
	if err != nil {
		serve(x.Context(), reply)
		return
	}
	ctx, hungUp := context.WithCancel(logging.Detached(x.Context()))
	go func() {
		_, _ = conn.Read(make([]byte, 1)) // The reader sends nothing more, so this returns when it hangs up.
		hungUp()
	}()
	hijacked := hijackedConn{conn, x.api.limits.Stall}
	log := x.api.log // The goroutine must not keep the exchange alive.
	go func() {
		defer func() {
			_ = conn.Close()
			if cause := recover(); cause != nil { // net/http no longer does this for us.
				log.ErrorContext(ctx, "a stream panicked", "cause", cause, "stack", string(debug.Stack()))
			}
		}()
		serve(ctx, EventStream{hijacked.flush})
	}()
}

type hijackedConn struct {
	net.Conn
	stall time.Duration
}

func (c hijackedConn) flush(parts ...[]byte) error {
	if !slices.ContainsFunc(parts, func(part []byte) bool { return len(part) > inflight.Small }) {
		parts = [][]byte{slices.Concat(parts...)} // A small event goes out in one write.
	}
	for _, part := range parts {
		for chunk := range slices.Chunk(part, WriteChunk) {
			_ = c.SetWriteDeadline(time.Now().Add(c.stall))
			if _, err := c.Write(chunk); err != nil {
				return err
			}
		}
	}
	return nil
}
