package signalling

import (
	"context"
	"net"
	"net/http"
)

// OwnTransport returns an in-memory transport to this server, for the runner's own peer. Only a connection
// made through it may use that peer's id, so nobody outside the process can take the id.
func (s *Server) OwnTransport() http.RoundTripper {
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, true) }),
		ReadHeaderTimeout: s.settings.Stall,
	}
	return &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		clientEnd, serverEnd := net.Pipe()
		_ = server.Serve(&singleConnListener{conn: serverEnd}) // Serve returns once it has accepted the connection.
		return clientEnd, nil
	}}
}

// singleConnListener is a listener that ends after its first connection.
type singleConnListener struct {
	conn  net.Conn
	taken bool
}

func (l *singleConnListener) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *singleConnListener) Addr() net.Addr { return l.conn.LocalAddr() }
func (l *singleConnListener) Close() error   { return nil }
