package rig

import (
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Proxy is a TCP proxy on loopback that can break the connections through it.
type Proxy struct {
	// Address is host:port, and URL the same for HTTP.
	Address, URL string

	mu    sync.Mutex
	links []*link
}

type link struct {
	near, far net.Conn
	stalled   atomic.Bool
}

// NewProxy forwards to a URL or an address.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{Address: listener.Addr().String(), URL: "http://" + listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", strings.TrimPrefix(target, "http://"))
			if err != nil {
				_ = near.Close()
				continue
			}
			l := &link{near: near, far: far}
			p.mu.Lock()
			p.links = append(p.links, l)
			p.mu.Unlock()
			go l.pump(near, far)
			go l.pump(far, near)
		}
	}()
	return p
}

func (l *link) pump(from, to net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if !l.stalled.Load() {
			_, _ = to.Write(buffer[:n])
		}
		if err != nil {
			if !l.stalled.Load() {
				l.close()
			}
			return
		}
	}
}

func (l *link) close() {
	_ = l.near.Close()
	_ = l.far.Close()
}

// Cut closes the connections that are open now. New ones work.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.close()
	}
	p.links = nil
}

// Stall makes the connections that are open now swallow everything, a close
// included, as a lost network does. New ones work.
func (p *Proxy) Stall() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.stalled.Store(true)
	}
}
