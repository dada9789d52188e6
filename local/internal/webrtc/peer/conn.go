package peer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/pion/webrtc/v4"

	"github.com/tabwire/tabwire/local/internal/webrtc/binarypack"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	frameBytesMax = 256 << 10
	// unsentBytesMax is how far a send may run ahead of the other end.
	unsentBytesMax = 1 << 20
	// flushPatience is how long [Conn.Close] waits for what was sent to arrive.
	flushPatience = time.Second
)

// Conn is an open data connection. It is safe for concurrent use.
type Conn struct {
	key     connKey
	dialled bool
	signals chan signal
	opened  chan struct{}
	// settled is set once a caller of Dial or Accept has it.
	settled  atomic.Bool
	life     context.Context
	end      context.CancelCauseFunc
	released chan struct{}

	channel atomic.Pointer[webrtc.DataChannel]
	joiner  binarypack.Joiner
	inbox   chan []byte
	drained chan struct{}

	sending chan struct{} // a lock that can be given up on; guards sent
	sent    int
}

func newConn(key connKey, dialled bool) *Conn {
	c := &Conn{
		key: key, dialled: dialled, signals: make(chan signal, 2*candidatesMax), opened: make(chan struct{}), released: make(chan struct{}),
		inbox: make(chan []byte, 1), drained: make(chan struct{}, 1), sending: make(chan struct{}, 1),
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c
}

// RemoteID is the other end's id, as the signalling server gave it.
func (c *Conn) RemoteID() string { return c.key.remoteID }

// Label is what the dialling end named the connection.
func (c *Conn) Label() string { return c.channel.Load().Label() }

func (c *Conn) attach(channel *webrtc.DataChannel) {
	if !c.channel.CompareAndSwap(nil, channel) {
		c.end(errors.New("the peer opened a second channel"))
		return
	}
	channel.SetBufferedAmountLowThreshold(unsentBytesMax / 2)
	channel.OnBufferedAmountLow(func() {
		select {
		case c.drained <- struct{}{}:
		default:
		}
	})
	channel.OnMessage(c.takeFrame)
	channel.OnClose(func() { c.end(errHungUp) })
	channel.OnOpen(func() { close(c.opened) })
}

// takeFrame blocks while nobody receives, which slows the sender down.
func (c *Conn) takeFrame(frame webrtc.DataChannelMessage) {
	if c.life.Err() != nil {
		return
	}
	message, err := c.joiner.Add(frame.Data)
	switch {
	case errors.Is(err, io.EOF):
		c.end(errHungUp)
	case err != nil:
		c.end(fmt.Errorf("the peer sent what cannot be read: %w", err))
	case message != nil && !c.answerAgentCard(message):
		select {
		case c.inbox <- message:
		case <-c.life.Done():
		}
	}
}

// answerAgentCard answers the question with which a ShadowClaw tab greets a peer, if message is that.
func (c *Conn) answerAgentCard(message []byte) bool {
	const method = "GetAgentCard"
	var request struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
	}
	if !bytes.Contains(message, []byte(method)) || json.Unmarshal(message, &request) != nil || request.Method != method {
		return false
	}
	card := map[string]string{"name": "Tabwire", "description": "Uses the tools of browser tabs", "version": wire.Version}
	_ = c.Send(c.life, wire.Encode(map[string]any{"jsonrpc": "2.0", "id": request.ID, "result": card})) // Receive reports a failure.
	return true
}

// Receive returns the next message as JSON. Once the connection has ended, the error says why.
func (c *Conn) Receive(ctx context.Context) ([]byte, error) {
	select {
	case message := <-c.inbox:
		return message, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-c.life.Done():
	}
	select {
	case message := <-c.inbox: // It came before the end.
		return message, nil
	default:
		return nil, context.Cause(c.life)
	}
}

// Send sends a JSON message, waiting while the other end is behind. After an error the message has not arrived.
func (c *Conn) Send(ctx context.Context, message []byte) error {
	packed, err := binarypack.Pack(message)
	if err != nil {
		return err
	}
	select {
	case c.sending <- struct{}{}: // Its holder lets go when the connection ends.
		defer func() { <-c.sending }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c.sent++
	channel := c.channel.Load()
	for _, frame := range binarypack.Split(packed, c.sent) {
		for channel.BufferedAmount() > unsentBytesMax && c.life.Err() == nil {
			select {
			case <-c.drained:
			case <-c.life.Done():
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if c.life.Err() != nil || channel.Send(frame) != nil {
			c.end(errHungUp)
			return context.Cause(c.life)
		}
	}
	return nil
}

// Close gives what was sent a moment to arrive, and ends the connection.
func (c *Conn) Close() error {
	ctx, cancel := context.WithTimeout(c.life, flushPatience)
	defer cancel()
	channel := c.channel.Load()
	channel.SetBufferedAmountLowThreshold(0)
	for channel.BufferedAmount() > 0 && ctx.Err() == nil {
		select {
		case <-c.drained:
		case <-ctx.Done():
		}
	}
	c.end(ErrClosed)
	<-c.released
	return nil
}
