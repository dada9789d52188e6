package signalling

import (
	"context"
	"net"
	"net/http"
)

// OwnTransport is the only way to take the id of the runner's own peer. It
// leads here through memory, so nobody outside the process can use it.
func (s *Server) OwnTransport() http.RoundTripper {
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, true) }),
		ReadHeaderTimeout: s.settings.Stall,
	}
	return &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		_ = server.Serve(&oneConn{conn: far}) // It returns once the connection is being served.
		return near, nil
	}}
}

// oneConn is a listener that ends after its first connection.
type oneConn struct {
	conn  net.Conn
	taken bool
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }
func (l *oneConn) Close() error   { return nil }
