package peer

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/pion/webrtc/v4"

	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	typeOpen      = "OPEN"
	typeIDTaken   = "ID-TAKEN"
	typeError     = "ERROR"
	typeHeartbeat = "HEARTBEAT"
	typeOffer     = "OFFER"
	typeAnswer    = "ANSWER"
	typeCandidate = "CANDIDATE"
	typeLeave     = "LEAVE"
	typeExpire    = "EXPIRE"

	dataConnection = "data"
	binary         = "binary"

	signalBytesMax    = 64 << 10
	signalTimeout     = 10 * time.Second
	heartbeatInterval = 5 * time.Second
	retryFirst        = time.Second
	retryMax          = 30 * time.Second
)

// ErrIDTaken says that another peer holds the id.
var ErrIDTaken = errors.New("another peer has this id")

// signal is a message to or from the signalling server.
type signal struct {
	Type        string  `json:"type"`
	Source      string  `json:"src,omitempty"`
	Destination string  `json:"dst,omitempty"`
	Payload     payload `json:"payload,omitzero"`
}

type payload struct {
	Type          string                     `json:"type,omitempty"`
	ConnectionID  string                     `json:"connectionId,omitempty"`
	Description   *webrtc.SessionDescription `json:"sdp,omitempty"`
	Candidate     *webrtc.ICECandidateInit   `json:"candidate,omitempty"`
	Label         string                     `json:"label,omitempty"`
	Reliable      bool                       `json:"reliable,omitempty"`
	Serialization string                     `json:"serialization,omitempty"`
	Message       string                     `json:"msg,omitempty"`
}

// signalling is the connection to the signalling server.
type signalling struct {
	url    string // Includes the token that lets this peer reclaim its id after a disconnect.
	client *http.Client
	log    *slog.Logger
	socket atomic.Pointer[websocket.Conn]
}

// joinSignalling connects to the signalling server, and waits for it to accept the id.
func joinSignalling(ctx context.Context, o Options) (*signalling, error) {
	address, err := socketURL(o)
	if err != nil {
		return nil, err
	}
	transport := o.Transport
	if transport == nil {
		transport = &http.Transport{
			Proxy:           http.ProxyFromEnvironment,
			TLSClientConfig: &tls.Config{InsecureSkipVerify: o.Insecure},
		}
	}
	s := &signalling{url: address, log: o.Log, client: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if err := s.connectAndAwaitOpen(ctx); err != nil {
		return nil, fmt.Errorf("join the signalling server at %s as %s: %w", o.SignalURL, o.ID, err)
	}
	return s, nil
}

// socketURL returns the WebSocket address for a peer, with a new token.
func socketURL(o Options) (string, error) {
	base, err := url.Parse(o.SignalURL)
	isWebSocket := err == nil && (base.Scheme == "ws" || base.Scheme == "wss") && base.Host != ""
	if !isWebSocket || base.User != nil || base.RawQuery != "" {
		return "", errors.New(
			"the signalling server's address must look like wss://peers.example.com/, with no user or query")
	}
	address := base.JoinPath("peerjs")
	address.RawQuery = url.Values{"key": {"peerjs"}, "id": {o.ID}, "token": {rand.Text()}}.Encode()
	return address.String(), nil
}

func (s *signalling) connectAndAwaitOpen(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, signalTimeout)
	defer cancel()
	if err := s.connect(ctx); err != nil {
		return err
	}
	for {
		received, err := s.receive(ctx)
		if err != nil {
			_ = s.socket.Load().CloseNow()
			return err
		}
		if received.Type == typeOpen {
			return nil
		}
	}
}

func (s *signalling) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, signalTimeout)
	defer cancel()
	options := &websocket.DialOptions{HTTPClient: s.client}
	socket, _, err := websocket.Dial(ctx, s.url, options) //nolint:bodyclose // Dial closes the body.
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err // Leave out the URL, which holds the token.
	}
	if err != nil {
		return err
	}
	// The library closes the socket on a message over its limit, and any peer can have one relayed to us.
	socket.SetReadLimit(-1)
	s.socket.Store(socket)
	return nil
}

// read returns the next message, truncated to signalBytesMax.
func (s *signalling) read(ctx context.Context) ([]byte, error) {
	_, reader, err := s.socket.Load().Reader(ctx)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(reader, signalBytesMax))
	if err == nil && len(text) == signalBytesMax {
		_, err = io.Copy(io.Discard, reader)
	}
	return text, err
}

// receive returns the next signal. It skips malformed messages, since any peer can have one relayed to us.
func (s *signalling) receive(ctx context.Context) (signal, error) {
	for {
		text, err := s.read(ctx)
		if err != nil {
			return signal{}, err
		}
		var received signal
		if err := json.Unmarshal(text, &received); err != nil {
			continue
		}
		fromServer := received.Source == ""
		if fromServer && received.Type == typeIDTaken {
			return signal{}, ErrIDTaken
		}
		if fromServer && received.Type == typeError {
			return signal{}, fmt.Errorf("the server says %.200q", received.Payload.Message)
		}
		return received, nil
	}
}

// send takes no context, because cancelling a write closes the socket that all connections share.
func (s *signalling) send(message signal) error {
	ctx, cancel := context.WithTimeout(context.Background(), signalTimeout)
	defer cancel()
	if err := s.socket.Load().Write(ctx, websocket.MessageText, wire.Encode(message)); err != nil {
		return fmt.Errorf("reach the signalling server: %w", err)
	}
	return nil
}

// run passes signals to route until ctx ends, and reconnects with backoff. It does not wait for OPEN after
// reconnecting, because PeerServer may send none.
func (s *signalling) run(ctx context.Context, route func(signal)) {
	delay := retryFirst
	for {
		connectedAt := time.Now()
		err := s.listen(ctx, route)
		if time.Since(connectedAt) > heartbeatInterval {
			delay = retryFirst
		}
		for err != nil {
			if ctx.Err() != nil {
				return
			}
			s.log.Warn("lost the signalling server", "cause", err, "retryIn", delay)
			select {
			case <-time.After(delay):
			case <-ctx.Done():
				return
			}
			err = s.connect(ctx)
			delay = min(2*delay, retryMax)
		}
	}
}

// listen serves the current socket until it fails.
func (s *signalling) listen(ctx context.Context, route func(signal)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	socket := s.socket.Load()
	defer func() { _ = socket.CloseNow() }()
	go func() {
		defer cancel()
		s.keepAlive(ctx, socket)
	}()
	for {
		received, err := s.receive(ctx)
		if err != nil {
			return err
		}
		route(received)
	}
}

// keepAlive sends heartbeats, and returns when the server stops responding. The server does not answer
// heartbeats, so it sends WebSocket pings too.
func (s *signalling) keepAlive(ctx context.Context, socket *websocket.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeatInterval):
		}
		pinging, cancel := context.WithTimeout(ctx, signalTimeout)
		err := errors.Join(s.send(signal{Type: typeHeartbeat}), socket.Ping(pinging))
		cancel()
		if err != nil {
			return
		}
	}
}
