// Package signalling is a PeerJS signalling server: it passes offers, answers
// and candidates between peers, which then talk directly. It keeps nothing but
// open sockets, so two peers must be on the same runner. It lists no peers.
package signalling

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"sync"

	"github.com/coder/websocket"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
)

// Server relays signals between the peers that are connected to one runner.
type Server struct {
	settings config.Config

	mu      sync.Mutex // guards members, and the frames that each holds
	members map[string]*member
}

// New returns a server with no peers. The id of the runner's own peer is reserved.
func New(settings config.Config) *Server {
	return &Server{settings: settings, members: map[string]*member{}}
}

// Handler serves the signalling routes. If signalling is off, it replies with how to turn it on.
func (s *Server) Handler(api *httpapi.API) http.Handler {
	if !s.settings.PeerJS {
		return api.Refuse(
			fault.NotHere.New("PeerJS signalling is off: start the runner with --peerjs (TABWIRE_PEERJS)"))
	}
	return api.Function(routes.Signalling, httpapi.Handlers{
		routes.OpenSignalling: s.upgrade, routes.GetPeerID: suggestID,
	})
}

// suggestID returns a random id, for a peer that has none of its own.
func suggestID(x *httpapi.Exchange) error {
	x.Text(http.StatusOK, []byte(strings.ToLower(rand.Text())))
	return nil
}

func (s *Server) upgrade(x *httpapi.Exchange) error {
	if !strings.EqualFold(x.Request.Header.Get("Upgrade"), "websocket") {
		return fault.BadRequest.New("This route takes a WebSocket upgrade; a proxy in between may have dropped it")
	}
	s.serve(x.Writer, x.Request, false)
	return nil
}

// serve runs one peer's socket. own is true for the runner's own peer.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, own bool) {
	// Skip the library's origin check: the request has passed ours.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has replied.
	}
	conn.SetReadLimit(-1) // member.read applies our own limit, so that the refusal can name the setting.
	query := r.URL.Query()
	m := &member{id: query.Get("id"), token: query.Get("token"), own: own, conn: conn, stall: s.settings.Stall}
	if err := s.join(m, query.Get("key")); err != nil {
		m.close(err)
		return
	}
	err = s.relayFrom(context.WithoutCancel(r.Context()), m)
	s.leave(m)
	m.close(err)
}
