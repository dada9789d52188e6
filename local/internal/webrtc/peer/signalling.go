package peer

import (
	"cmp"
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
	signalPatience    = 10 * time.Second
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
	url    string // with the token that lets it take its id back
	client *http.Client
	log    *slog.Logger
	socket atomic.Pointer[websocket.Conn]
}

func joinSignalling(ctx context.Context, o Options) (*signalling, error) {
	base, err := url.Parse(o.SignalURL)
	if err != nil || (base.Scheme != "ws" && base.Scheme != "wss") || base.Host == "" || base.User != nil || base.RawQuery != "" {
		return nil, errors.New("the signalling server's address must look like wss://peers.example.com/, with no user or query")
	}
	address := base.JoinPath("peerjs")
	address.RawQuery = url.Values{"key": {"peerjs"}, "id": {o.ID}, "token": {rand.Text()}}.Encode()
	s := &signalling{url: address.String(), log: o.Log, client: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{InsecureSkipVerify: o.Insecure}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	s.client.Transport = cmp.Or(o.Transport, s.client.Transport)
	ctx, cancel := context.WithTimeout(ctx, signalPatience)
	defer cancel()
	err = s.connect(ctx)
	for first := (signal{}); err == nil && first.Type != typeOpen; {
		if first, err = s.receive(ctx); err != nil {
			_ = s.socket.Load().CloseNow()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("join the signalling server at %s as %s: %w", o.SignalURL, o.ID, err)
	}
	return s, nil
}

func (s *signalling) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, signalPatience)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, s.url, &websocket.DialOptions{HTTPClient: s.client}) //nolint:bodyclose // Dial does.
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err // Without the address, which holds the token.
	}
	if err != nil {
		return err
	}
	socket.SetReadLimit(-1) // Its limit would let a stranger close the socket.
	s.socket.Store(socket)
	return nil
}

// read returns the next message, cut to the limit.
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

// receive skips what it cannot read, which any stranger can have relayed.
func (s *signalling) receive(ctx context.Context) (signal, error) {
	for {
		text, err := s.read(ctx)
		var received signal
		switch {
		case err != nil:
			return signal{}, err
		case json.Unmarshal(text, &received) != nil:
		case received.Type == typeIDTaken && received.Source == "":
			return signal{}, ErrIDTaken
		case received.Type == typeError && received.Source == "":
			return signal{}, fmt.Errorf("the server says %.200q", received.Payload.Message)
		default:
			return received, nil
		}
	}
}

// send has no context, since giving up on a write closes the socket for all.
func (s *signalling) send(message signal) error {
	ctx, cancel := context.WithTimeout(context.Background(), signalPatience)
	defer cancel()
	if err := s.socket.Load().Write(ctx, websocket.MessageText, wire.Encode(message)); err != nil {
		return fmt.Errorf("reach the signalling server: %w", err)
	}
	return nil
}

// run passes on signals until ctx ends. It does not wait for OPEN on a new socket, as PeerServer may send none.
func (s *signalling) run(ctx context.Context, route func(signal)) {
	for delay := retryFirst; ; {
		since := time.Now()
		err := s.listen(ctx, route)
		if time.Since(since) > heartbeatInterval {
			delay = retryFirst
		}
		for ; err != nil; delay = min(2*delay, retryMax) {
			if ctx.Err() != nil {
				return
			}
			s.log.Warn("lost the signalling server", "cause", err, "retryIn", delay)
			select {
			case <-time.After(delay):
				err = s.connect(ctx)
			case <-ctx.Done():
			}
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

// keepAlive returns when the server is gone. Heartbeats get no answer, so it pings too.
func (s *signalling) keepAlive(ctx context.Context, socket *websocket.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeatInterval):
		}
		pinging, cancel := context.WithTimeout(ctx, signalPatience)
		err := errors.Join(s.send(signal{Type: typeHeartbeat}), socket.Ping(pinging))
		cancel()
		if err != nil {
			return
		}
	}
}
