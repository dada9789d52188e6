// Package direct sends commands to tabs over WebRTC, with no server but one for
// signalling. A [Hub] holds the connections; a [Link] uses a listener's hub
// through its socket, or else one of its own.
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
	"github.com/tabwire/tabwire/shared/tabs/target"
)

const (
	waitingMax = 1000
	// cancelPatience is how long a tab gets to take a command:cancel.
	cancelPatience = time.Second
)

// Hub is a peer and the tabs that are connected to it. It is safe for concurrent use.
type Hub struct {
	peer    *peer.Peer
	options peer.Options
	dials   singleflight.Group

	mu      sync.Mutex      // guards the maps
	tabs    map[string]*tab // each peer's newest connection
	waiting map[commandKey]chan wire.Result
}

// commandKey names the peer and not the connection, since a tab answers on its newest.
type commandKey struct{ peerID, commandID string }

type tab struct {
	conn  *peer.Conn
	since int64
	// life ends with the connection, and has the reason.
	life context.Context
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
			h.adopt(conn)
		}
	}()
	return h, nil
}

// Close ends every connection, once what was sent on it has had a moment to arrive.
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

func (h *Hub) adopt(conn *peer.Conn) *tab {
	life, end := context.WithCancelCause(context.Background())
	id, t := conn.RemoteID(), &tab{conn, time.Now().UnixMilli(), life}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tabs[id] = t
	h.options.Log.Info("a tab connected", "peer", id)
	go func() {
		err := h.takeResults(conn)
		h.options.Log.Info("a tab left", "peer", id, "cause", err)
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.tabs[id] == t {
			delete(h.tabs, id)
		}
		end(err)
	}()
	return t
}

// takeResults skips whatever else a tab sends, such as chat, until the connection ends.
func (h *Hub) takeResults(conn *peer.Conn) error {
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
		default: // It is late, repeated or unasked for.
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
			ClientID: id, PeerID: id, DeviceLabel: id, Capabilities: []string{}, Transport: "webrtc",
			State: wire.Connected, Credential: wire.CredentialNone, ConnectedAt: t.since, LastSeen: time.Now().UnixMilli(),
		})
	}
	target.Sort(clients)
	return clients
}

// reach dials a tab that is not connected. Callers share one dial, since a tab keeps one connection for each id.
func (h *Hub) reach(ctx context.Context, id string) (*tab, error) {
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
		return h.adopt(conn), nil
	})
	select {
	case outcome := <-dialled:
		t, _ := outcome.Val.(*tab)
		return t, outcome.Err
	case <-ctx.Done():
		return nil, fmt.Errorf("dial %s: %w", id, context.Cause(ctx))
	}
}

// command returns the tab's answer. A [fault.Unavailable] error means that the command was not sent.
func (h *Hub) command(ctx context.Context, r wire.CommandRequest) (none wire.Result, err error) {
	timeout := cmp.Or(time.Duration(r.TimeoutMs)*time.Millisecond, wire.CommandTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer in %s", timeout))
	defer cancel()
	key := commandKey{r.ClientID, wire.NewID()}
	answer, err := h.expect(key)
	defer h.forget(key)
	var t *tab
	if err == nil {
		t, err = h.reach(ctx, r.ClientID)
	}
	if err == nil { // With no deadline, since the two clocks may differ.
		err = t.conn.Send(ctx, wire.Execute{CommandID: key.commandID, Action: r.Action}.Envelope(r.Args))
	}
	if err != nil {
		return none, fault.Unavailable.New("%v. The command did not run.", err)
	}
	select {
	case result := <-answer:
		return result, nil
	case <-t.life.Done():
		if len(answer) > 0 {
			return <-answer, nil
		}
		err = context.Cause(t.life)
	case <-ctx.Done():
		err = context.Cause(ctx)
		t.askToStop(key.commandID)
	}
	return none, fault.Unknown.New("%v. The command may have run.", err).About(key.commandID)
}

func (h *Hub) expect(key commandKey) (<-chan wire.Result, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.waiting) >= waitingMax {
		return nil, errors.New("too many commands are unanswered")
	}
	h.waiting[key] = make(chan wire.Result, 1)
	return h.waiting[key], nil
}

func (h *Hub) forget(key commandKey) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.waiting, key)
}

// askToStop is heeded by our library, and ignored by a ShadowClaw tab.
func (t *tab) askToStop(commandID string) {
	ctx, cancel := context.WithTimeout(t.life, cancelPatience)
	defer cancel()
	_ = t.conn.Send(ctx, wire.Encode(wire.Reply("", wire.TypeCancel, wire.Cancel{CommandID: commandID, Deadline: time.Now().UnixMilli()})))
}
