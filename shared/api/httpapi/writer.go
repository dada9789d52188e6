package httpapi

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// WriteChunk is how much a reader must take within the stall limit.
const WriteChunk = 256 << 10

// replyWriter notes the status, and gives up on a reader that stalls. What needs
// net/http's own writer must unwrap it, as ResponseController and the WebSocket library do.
type replyWriter struct {
	http.ResponseWriter
	stall  time.Duration
	status int // zero until the reply has begun
	wrote  bool
}

func (w *replyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *replyWriter) WriteHeader(status int) {
	w.status = cmp.Or(w.status, status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *replyWriter) Write(body []byte) (written int, err error) {
	w.status = cmp.Or(w.status, http.StatusOK)
	for chunk := range slices.Chunk(body, WriteChunk) {
		w.wrote = true
		w.extendDeadline()
		n, err := w.ResponseWriter.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// finish sets a deadline for a reply with no body, which net/http writes after the handler has returned.
func (w *replyWriter) finish() {
	if !w.wrote && w.status != http.StatusSwitchingProtocols {
		w.extendDeadline()
	}
}

func (w *replyWriter) extendDeadline() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(w.stall))
}
