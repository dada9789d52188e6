// Package direct sends commands to tabs over WebRTC, using no server except one for signalling.
//
// A [Hub] holds the connections to the tabs. A listener is a long-running CLI process that shares its hub
// over a Unix socket. A [Link] uses the listener if there is one, and otherwise starts its own hub.
package direct

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/tabwire/tabwire/local/internal/webrtc/peer"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	// waitingMax is how many commands may await an answer at once.
	waitingMax = 1000
	// cancelTimeout limits the time spent sending a command:cancel.
	cancelTimeout = time.Second
)

// Hub is a peer and the tabs that are connected to it. It is safe for concurrent use.
type Hub struct {
	peer    *peer.Peer
	options peer.Options
	dials   singleflight.Group

	mu      sync.Mutex      // guards the maps
	tabs    map[string]*tab // The newest connection of each peer id.
	waiting map[commandKey]chan wire.Result
}

// commandKey identifies a command by peer rather than by connection, because a tab that has reconnected
// answers on its new connection.
type commandKey struct{ peerID, commandID string }

type tab struct {
	conn        *peer.Conn
	connectedAt int64 // Unix milliseconds.
	// ctx is cancelled when the connection ends, with the reason as its cause.
	ctx context.Context
}

// Join joins the signalling server, and accepts trusted tabs until [Hub.Close].
func Join(ctx context.Context, options peer.Options) (*Hub, error) {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	p, err := peer.Join(ctx, options)
	if err != nil {
		return nil, err
	}
	h := &Hub{peer: p, options: options, tabs: map[string]*tab{}, waiting: map[commandKey]chan wire.Result{}}
	go func() {
		for {
			conn, err := p.Accept(context.Background())
			if err != nil {
				return
			}
			h.addTab(conn)
		}
	}()
	return h, nil
}

// Close closes every connection, after a short wait for sent messages to arrive.
func (h *Hub) Close() error {
	var closing sync.WaitGroup
	h.mu.Lock()
	for _, t := range h.tabs {
		closing.Go(func() { _ = t.conn.Close() })
	}
	h.mu.Unlock()
	closing.Wait()
	return h.peer.Close()
}

// addTab makes conn the current connection of its peer, and reads results from it until it ends.
func (h *Hub) addTab(conn *peer.Conn) *tab {
	ctx, cancel := context.WithCancelCause(context.Background())
	id := conn.RemoteID()
	t := &tab{conn: conn, connectedAt: time.Now().UnixMilli(), ctx: ctx}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tabs[id] = t
	h.options.Log.Info("a tab connected", "peer", id)
	go func() {
		err := h.receiveResults(conn)
		h.options.Log.Info("a tab left", "peer", id, "cause", err)
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.tabs[id] == t {
			delete(h.tabs, id)
		}
		cancel(err)
	}()
	return t
}

// receiveResults passes each result to the command that awaits it, until the connection ends. It ignores
// other messages, such as chat.
func (h *Hub) receiveResults(conn *peer.Conn) error {
	for {
		text, err := conn.Receive(context.Background())
		if err != nil {
			return err
		}
		var message wire.Envelope[wire.Result]
		_ = json.Unmarshal(text, &message) // A field of the wrong type leaves the others readable.
		if message.Type != wire.TypeResult {
			continue
		}
		h.mu.Lock()
		select {
		case h.waiting[commandKey{conn.RemoteID(), message.Payload.CommandID}] <- message.Payload:
		default: // The result is late, is a duplicate, or answers no command of ours.
		}
		h.mu.Unlock()
	}
}

func (h *Hub) clients() []wire.Client {
	h.mu.Lock()
	defer h.mu.Unlock()
	clients := []wire.Client{}
	for id, t := range h.tabs {
		clients = append(clients, wire.Client{
			ClientID:     id,
			PeerID:       id,
			DeviceLabel:  id,
			Capabilities: []string{},
			Transport:    "webrtc",
			State:        wire.Connected,
			Credential:   wire.CredentialNone,
			ConnectedAt:  t.connectedAt,
			LastSeen:     time.Now().UnixMilli(),
		})
	}
	wire.SortClients(clients)
	return clients
}

// connect returns the tab with this id, and dials it if it is not connected. Concurrent callers share one
// dial, since a tab keeps only one connection for each peer id.
func (h *Hub) connect(ctx context.Context, id string) (*tab, error) {
	dialled := h.dials.DoChan(id, func() (any, error) {
		h.mu.Lock()
		t := h.tabs[id]
		h.mu.Unlock()
		if t != nil {
			return t, nil
		}
		conn, err := h.peer.Dial(context.WithoutCancel(ctx), id)
		if err != nil {
			return nil, err
		}
		return h.addTab(conn), nil
	})
	select {
	case outcome := <-dialled:
		t, _ := outcome.Val.(*tab)
		return t, outcome.Err
	case <-ctx.Done():
		return nil, fmt.Errorf("dial %s: %w", id, context.Cause(ctx))
	}
}

// command sends a command and returns the tab's answer. A [fault.Unavailable] error means that the command
// was not sent.
func (h *Hub) command(ctx context.Context, r wire.CommandRequest) (wire.Result, error) {
	timeout := cmp.Or(time.Duration(r.TimeoutMs)*time.Millisecond, wire.CommandTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer in %s", timeout))
	defer cancel()

	key := commandKey{peerID: r.ClientID, commandID: wire.NewID()}
	answer, err := h.addWaiter(key)
	if err != nil {
		return wire.Result{}, notSent(err)
	}
	defer h.removeWaiter(key)
	t, err := h.connect(ctx, r.ClientID)
	if err != nil {
		return wire.Result{}, notSent(err)
	}
	// The message carries no deadline, since the tab's clock may differ from ours.
	execute := wire.Execute{CommandID: key.commandID, Action: r.Action}
	if err := t.conn.Send(ctx, execute.Envelope(r.Args)); err != nil {
		return wire.Result{}, notSent(err)
	}

	select {
	case result := <-answer:
		return result, nil
	case <-t.ctx.Done():
		if len(answer) > 0 { // The tab answered just before it left.
			return <-answer, nil
		}
		return wire.Result{}, outcomeUnknown(context.Cause(t.ctx)).About(key.commandID)
	case <-ctx.Done():
		t.sendCancel(key.commandID)
		return wire.Result{}, outcomeUnknown(context.Cause(ctx)).About(key.commandID)
	}
}

func notSent(cause error) *fault.Error {
	return fault.Unavailable.New("%v. The command did not run.", cause)
}

func outcomeUnknown(cause error) *fault.Error {
	return fault.Unknown.New("%v. The command may have run.", cause)
}

func (h *Hub) addWaiter(key commandKey) (<-chan wire.Result, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.waiting) >= waitingMax {
		return nil, errors.New("too many commands are unanswered")
	}
	h.waiting[key] = make(chan wire.Result, 1)
	return h.waiting[key], nil
}

func (h *Hub) removeWaiter(key commandKey) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.waiting, key)
}

// sendCancel asks the tab to stop a command. Our library does so, and a ShadowClaw tab ignores the message.
func (t *tab) sendCancel(commandID string) {
	ctx, cancel := context.WithTimeout(t.ctx, cancelTimeout)
	defer cancel()
	message := wire.Reply("", wire.TypeCancel, wire.Cancel{CommandID: commandID, Deadline: time.Now().UnixMilli()})
	_ = t.conn.Send(ctx, wire.Encode(message))
}
