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
	_ = controller.SetWriteDeadline(time.Time{}) // HTTP/2 would reset even an idle stream.
	return err
}

// LongStream calls serve once, with a context that ends when the reader hangs up. It may do so
// after the handler has returned: an HTTP/1 connection is taken over from net/http, whose
// buffers and deep stack would otherwise be most of what an idle tab costs.
func (x *Exchange) LongStream(serve func(context.Context, EventStream)) {
	hijacker, can := x.out.Unwrap().(http.Hijacker)
	if !can {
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
		_, _ = conn.Read(make([]byte, 1)) // The reader has nothing more to say.
		hungUp()
	}()
	taken, log := takenConn{conn, x.api.limits.Stall}, x.api.log
	go func() {
		defer func() {
			_ = conn.Close()
			if cause := recover(); cause != nil { // As net/http would have.
				log.ErrorContext(ctx, "a stream panicked", "cause", cause, "stack", string(debug.Stack()))
			}
		}()
		serve(ctx, EventStream{taken.flush})
	}()
}

type takenConn struct {
	net.Conn
	stall time.Duration
}

func (c takenConn) flush(parts ...[]byte) error {
	if !slices.ContainsFunc(parts, func(part []byte) bool { return len(part) > inflight.Small }) {
		parts = [][]byte{slices.Concat(parts...)} // One write, and one packet.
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
