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

// silenceMax allows for a hidden tab, whose heartbeats may be a minute apart.
const silenceMax = 90 * time.Second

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
	token string // made up by the peer, to come back under the same id
	own   bool   // it is the runner's peer
	conn  *websocket.Conn
	stall time.Duration
	held  []*heldFrame // what it has sent to peers that are not here, oldest first

	writing sync.Mutex // keeps other frames behind those that waited for this peer
}

func (m *member) read(ctx context.Context, limit config.Size) (f frame, err error) {
	ctx, cancel := context.WithTimeout(ctx, silenceMax)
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
	return f, wire.Decode(text, &f)
}

func (m *member) send(f frame) {
	m.writing.Lock()
	defer m.writing.Unlock()
	m.sendLocked(f)
}

// sendLocked closes the socket of a peer that has stopped reading, which its reader then finds.
func (m *member) sendLocked(f frame) {
	ctx, cancel := context.WithTimeout(context.Background(), m.stall)
	defer cancel()
	_ = m.conn.Write(ctx, websocket.MessageText, wire.Encode(f))
}

// close first tells the peer the cause, if that is a refusal.
func (m *member) close(cause error) {
	if refusal, ok := errors.AsType[*fault.Error](cause); ok {
		kind := "ERROR"
		if fault.ClientTaken.Is(refusal) {
			kind = "ID-TAKEN"
		}
		m.send(frame{Type: kind, Payload: wire.Encode(struct {
			Msg string `json:"msg"`
		}{refusal.Message})})
	}
	_ = m.conn.Close(websocket.StatusNormalClosure, "")
}
