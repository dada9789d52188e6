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
	// unsentBytesMax is how much unsent data may be buffered before [Conn.Send] waits.
	unsentBytesMax = 1 << 20
	// flushTimeout is how long [Conn.Close] waits for what was sent to arrive.
	flushTimeout = time.Second
)

// Conn is an open data connection. It is safe for concurrent use.
type Conn struct {
	key     connKey
	dialled bool          // True if this end dialled, and false if it answered.
	signals chan signal   // Signals from the other end, for the negotiation.
	opened  chan struct{} // Closed when the data channel opens.
	// established is set once the connection has been handed to a caller of Dial or Accept.
	established atomic.Bool

	// ctx is cancelled when the connection ends, with the reason as its cause.
	ctx      context.Context
	cancel   context.CancelCauseFunc
	released chan struct{} // Closed once the WebRTC resources have been freed.

	channel atomic.Pointer[webrtc.DataChannel]
	joiner  binarypack.Joiner
	inbox   chan []byte
	drained chan struct{} // Signalled when the send buffer falls to its low threshold.

	// sending is a mutex that guards sent. It is a channel, so that a caller can stop waiting for it.
	sending chan struct{}
	sent    int // The number of messages sent, which identifies each one's chunks.
}

func newConn(key connKey, dialled bool) *Conn {
	c := &Conn{
		key:      key,
		dialled:  dialled,
		signals:  make(chan signal, 2*candidatesMax),
		opened:   make(chan struct{}),
		released: make(chan struct{}),
		inbox:    make(chan []byte, 1),
		drained:  make(chan struct{}, 1),
		sending:  make(chan struct{}, 1),
	}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	return c
}

// RemoteID is the other end's id, as the signalling server gave it.
func (c *Conn) RemoteID() string { return c.key.remoteID }

// Label is the name that the dialling end gave the connection.
func (c *Conn) Label() string { return c.channel.Load().Label() }

// attach makes channel the connection's one data channel.
func (c *Conn) attach(channel *webrtc.DataChannel) {
	if !c.channel.CompareAndSwap(nil, channel) {
		c.cancel(errors.New("the peer opened a second channel"))
		return
	}
	channel.SetBufferedAmountLowThreshold(unsentBytesMax / 2)
	channel.OnBufferedAmountLow(func() {
		select {
		case c.drained <- struct{}{}:
		default:
		}
	})
	channel.OnMessage(c.receiveFrame)
	channel.OnClose(func() { c.cancel(errHungUp) })
	channel.OnOpen(func() { close(c.opened) })
}

// receiveFrame handles one incoming frame. It blocks while the inbox is full, which slows the sender down.
func (c *Conn) receiveFrame(frame webrtc.DataChannelMessage) {
	if c.ctx.Err() != nil {
		return
	}
	message, err := c.joiner.Add(frame.Data)
	if errors.Is(err, io.EOF) {
		c.cancel(errHungUp)
		return
	}
	if err != nil {
		c.cancel(fmt.Errorf("the peer sent what cannot be read: %w", err))
		return
	}
	if message == nil {
		return
	}
	if id, ok := agentCardRequestID(message); ok {
		c.sendAgentCard(id)
		return
	}
	select {
	case c.inbox <- message:
	case <-c.ctx.Done():
	}
}

// agentCardRequestID returns the id of a GetAgentCard request, which a ShadowClaw tab sends to each new
// peer. It returns false for any other message.
func agentCardRequestID(message []byte) (json.RawMessage, bool) {
	const method = "GetAgentCard"
	if !bytes.Contains(message, []byte(method)) {
		return nil, false
	}
	var request struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
	}
	if err := json.Unmarshal(message, &request); err != nil {
		return nil, false
	}
	return request.ID, request.Method == method
}

func (c *Conn) sendAgentCard(requestID json.RawMessage) {
	card := map[string]string{
		"name":        "Tabwire",
		"description": "Uses the tools of browser tabs",
		"version":     wire.Version,
	}
	reply := wire.Encode(map[string]any{"jsonrpc": "2.0", "id": requestID, "result": card})
	_ = c.Send(c.ctx, reply) // If the connection has failed, Receive reports that.
}

// Receive returns the next message as JSON. Once the connection has ended, the error says why.
func (c *Conn) Receive(ctx context.Context) ([]byte, error) {
	select {
	case message := <-c.inbox:
		return message, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-c.ctx.Done():
	}
	select {
	case message := <-c.inbox: // This message arrived before the connection ended.
		return message, nil
	default:
		return nil, context.Cause(c.ctx)
	}
}

// Send sends a JSON message, and waits while the send buffer is full. An error means that the message was
// not delivered.
func (c *Conn) Send(ctx context.Context, message []byte) error {
	packed, err := binarypack.Pack(message)
	if err != nil {
		return err
	}
	select {
	case c.sending <- struct{}{}: // If the connection ends, the current holder returns and releases this.
		defer func() { <-c.sending }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c.sent++
	channel := c.channel.Load()
	for _, frame := range binarypack.Split(packed, c.sent) {
		for channel.BufferedAmount() > unsentBytesMax && c.ctx.Err() == nil {
			select {
			case <-c.drained:
			case <-c.ctx.Done():
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if c.ctx.Err() != nil {
			return context.Cause(c.ctx)
		}
		if err := channel.Send(frame); err != nil {
			c.cancel(errHungUp)
			return context.Cause(c.ctx)
		}
	}
	return nil
}

// Close waits up to flushTimeout for sent messages to arrive, and then ends the connection.
func (c *Conn) Close() error {
	ctx, cancel := context.WithTimeout(c.ctx, flushTimeout)
	defer cancel()
	channel := c.channel.Load()
	channel.SetBufferedAmountLowThreshold(0)
	for channel.BufferedAmount() > 0 && ctx.Err() == nil {
		select {
		case <-c.drained:
		case <-ctx.Done():
		}
	}
	c.cancel(ErrClosed)
	<-c.released
	return nil
}
