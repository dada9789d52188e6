package signalling

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// readTimeout is how long a peer may be silent. A hidden tab's heartbeats can be a minute apart.
const readTimeout = 90 * time.Second

// frame is one message of PeerJS's signalling protocol.
type frame struct {
	Type    string          `json:"type"`
	Src     string          `json:"src,omitempty"`
	Dst     string          `json:"dst,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
}

// member is one peer's socket.
type member struct {
	id    string
	token string // The peer chooses this, and must repeat it to reconnect under the same id.
	own   bool   // True for the runner's own peer.
	conn  *websocket.Conn
	stall time.Duration // The timeout of each write.
	held  []*heldFrame  // Frames that this member sent to absent peers, oldest first.

	// writing orders writes, so that the frames held for this member are delivered before newer ones.
	writing sync.Mutex
}

func (m *member) read(ctx context.Context, limit config.Size) (f frame, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	_, reader, err := m.conn.Reader(ctx)
	if err != nil {
		return f, err
	}
	text, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if err != nil {
		return f, err
	}
	if config.Size(len(text)) > limit {
		return f, fault.TooLarge.New("The message is over the limit of %s (TABWIRE_MAX_SIGNAL_MESSAGE)", limit)
	}
	err = wire.Decode(text, &f)
	return f, err
}

func (m *member) send(f frame) {
	m.writing.Lock()
	defer m.writing.Unlock()
	m.sendLocked(f)
}

// sendLocked writes a frame. If the peer has stopped reading, the write times out and closes the socket,
// which ends the member's read loop.
func (m *member) sendLocked(f frame) {
	ctx, cancel := context.WithTimeout(context.Background(), m.stall)
	defer cancel()
	_ = m.conn.Write(ctx, websocket.MessageText, wire.Encode(f))
}

// errorPayload is the payload of ERROR and ID-TAKEN frames.
type errorPayload struct {
	Message string `json:"msg"`
}

// close closes the socket. If the cause is a refusal, it first sends that to the peer.
func (m *member) close(cause error) {
	if refusal, ok := errors.AsType[*fault.Error](cause); ok {
		kind := "ERROR"
		if fault.ClientTaken.Is(refusal) {
			kind = "ID-TAKEN"
		}
		m.send(frame{Type: kind, Payload: wire.Encode(errorPayload{Message: refusal.Message})})
	}
	_ = m.conn.Close(websocket.StatusNormalClosure, "")
}
