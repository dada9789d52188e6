// Package peer is a PeerJS peer: it joins a signalling server, and exchanges
// JSON with browsers over WebRTC data connections.
package peer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/webrtc/v4"
	"golang.org/x/time/rate"

	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	// pendingMax bounds the connections that are being negotiated or await [Peer.Accept].
	pendingMax     = 32
	connectionsMax = 512
	// openPatience is how long a connection may be pending.
	openPatience = 15 * time.Second
	// silenceMax is how long the other end may ignore ICE's checks before it counts as gone.
	silenceMax     = 6 * time.Second
	checkInterval  = time.Second
	gatherPatience = 3 * time.Second
)

// ErrClosed is the error of a [Peer] or a [Conn] that this end closed.
var ErrClosed = errors.New("the connection was closed")

// Peer is one id on a signalling server. It is safe for concurrent use.
type Peer struct {
	options    Options
	api        *webrtc.API
	iceServers []webrtc.ICEServer
	signalling *signalling
	accepted   chan *Conn
	refusals   rate.Sometimes // keeps strangers from filling the log

	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	mu    sync.Mutex // guards conns
	conns map[connKey]*Conn
}

// connKey includes the remote id, so that no peer can speak for another's connection.
type connKey struct{ remoteID, connectionID string }

// Join returns once the signalling server has given it the id. From then on it reconnects by itself, until [Peer.Close].
func Join(ctx context.Context, o Options) (*Peer, error) {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	iceServers, err := o.iceServers()
	if err = cmp.Or(wire.CheckPeerID("The peer id", o.ID), err); err != nil {
		return nil, err
	}
	s, err := joinSignalling(ctx, o)
	if err != nil {
		return nil, err
	}
	p := &Peer{
		options: o, api: newAPI(), iceServers: iceServers, signalling: s,
		accepted: make(chan *Conn), refusals: rate.Sometimes{First: 10, Interval: time.Minute}, conns: map[connKey]*Conn{},
	}
	p.life, p.end = context.WithCancel(context.Background())
	p.work.Go(func() { s.run(p.life, p.route) })
	return p, nil
}

func newAPI() *webrtc.API {
	var settings webrtc.SettingEngine
	settings.SetIncludeLoopbackCandidate(true)
	// A browser that hides its address behind a .local name shows it with its first check.
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	settings.SetPrflxAcceptanceMinWait(0)
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6})
	settings.SetICETimeouts(silenceMax/2, silenceMax/2, checkInterval)
	settings.SetSTUNGatherTimeout(gatherPatience)
	settings.SetSCTPMaxMessageSize(frameBytesMax)
	return webrtc.NewAPI(webrtc.WithSettingEngine(settings))
}

// Accept returns the next open connection that a trusted peer dialled.
func (p *Peer) Accept(ctx context.Context) (*Conn, error) {
	select {
	case c := <-p.accepted:
		return c, nil
	case <-p.life.Done():
		return nil, ErrClosed
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Dial opens a connection. The id is trusted for this connection alone.
func (p *Peer) Dial(ctx context.Context, remoteID string) (*Conn, error) {
	if err := wire.CheckPeerID("The other peer's id", remoteID); err != nil {
		return nil, err
	}
	c, err := p.start(connKey{remoteID, "dc_" + rand.Text()}, true)
	if err != nil {
		return nil, err
	}
	select {
	case <-c.opened:
		return c, nil
	case <-c.life.Done():
	case <-ctx.Done():
		c.end(context.Cause(ctx))
	}
	return nil, fmt.Errorf("dial %s: %w", remoteID, context.Cause(c.life))
}

// Close ends every connection, and leaves the signalling server.
func (p *Peer) Close() error {
	p.mu.Lock()
	p.end()
	for _, c := range p.conns {
		c.end(ErrClosed)
	}
	p.mu.Unlock()
	p.work.Wait()
	return nil
}

// start returns the connection with this key, and begins it if there is none.
func (p *Peer) start(key connKey, dialled bool) (*Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.conns[key]; c != nil {
		return c, nil
	}
	pending := 0
	for _, c := range p.conns {
		if !c.settled.Load() {
			pending++
		}
	}
	switch {
	case p.life.Err() != nil:
		return nil, ErrClosed
	case pending >= pendingMax || len(p.conns) >= connectionsMax:
		return nil, fmt.Errorf("too many connections: the limits are %d, and %d being opened", connectionsMax, pendingMax)
	}
	c := newConn(key, dialled)
	p.conns[key] = c
	p.work.Go(func() {
		c.end(p.negotiate(c))
		p.options.Log.Debug("peer connection ended", "peer", key.remoteID, "cause", context.Cause(c.life))
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.conns, key)
	})
	return c, nil
}

// route hands a signal to the connections that it concerns. It never blocks.
func (p *Peer) route(s signal) {
	switch s.Type {
	case typeLeave, typeExpire:
		p.mu.Lock()
		defer p.mu.Unlock()
		for key, c := range p.conns {
			// An open connection needs no signalling, and notices by itself when the other end goes.
			if key.remoteID == s.Source && !c.settled.Load() {
				c.end(errAbsent)
			}
		}
	case typeOffer, typeAnswer, typeCandidate:
		if c := p.connFor(s); c != nil {
			select {
			case c.signals <- s:
			default: // More candidates than are ever used.
			}
		}
	}
}

func (p *Peer) connFor(s signal) *Conn {
	key := connKey{s.Source, s.Payload.ConnectionID}
	p.mu.Lock()
	c := p.conns[key]
	p.mu.Unlock()
	if c != nil || s.Type == typeAnswer || s.Payload.Type != dataConnection {
		return c
	}
	err := errors.New("its id is not trusted")
	if p.options.trusts(s.Source) {
		c, err = p.start(key, false) // A candidate may come before its offer.
	}
	if err != nil && s.Type == typeOffer {
		p.refusals.Do(func() {
			p.options.Log.Warn("refused a peer", "peer", fmt.Sprintf("%.128s", s.Source), "cause", err)
		})
	}
	return c
}
