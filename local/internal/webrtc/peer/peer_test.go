package peer

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/google/go-cmp/cmp"
	"github.com/pion/webrtc/v4"
)

func TestTrust(t *testing.T) {
	o := Options{Trusted: []string{"shop", "tab-*"}}
	for id, want := range map[string]bool{
		"shop": true, "shop2": false, "tab-1": true, "tab": false, "tab-*": false, "": false,
	} {
		if o.trusts(id) != want || (Options{}).trusts(id) {
			t.Errorf("%q should be trusted by the list (%v), and never by an empty one", id, want)
		}
	}
}

func TestICEServers(t *testing.T) {
	got, err := Options{ICEServers: []string{"stun:a.test:3478", "turn:me:p:w@d@b.test?transport=tcp"}}.iceServers()
	want := []webrtc.ICEServer{
		{URLs: []string{"stun:a.test:3478"}, Credential: ""},
		{URLs: []string{"turn:b.test?transport=tcp"}, Username: "me", Credential: "p:w@d"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, bad := range []string{"turn:b.test", "https://me:hunter2@b.test"} {
		_, err := (Options{ICEServers: []string{bad}}).iceServers()
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", bad, err)
		}
	}
}

func TestAnOversizedSignalIsSkipped(t *testing.T) {
	large := `{"type":"OFFER","src":"stranger","payload":{"label":"` + strings.Repeat("x", 2*signalBytesMax) + `"}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		for _, text := range []string{`{"type":"OPEN"}`, large, `{"type":"OFFER","src":"tab"}`} {
			_ = socket.Write(t.Context(), websocket.MessageText, []byte(text))
		}
		<-socket.CloseRead(t.Context()).Done()
	}))
	defer server.Close()
	s, err := joinSignalling(t.Context(), Options{SignalURL: "ws://" + server.Listener.Addr().String(), ID: "me"})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := s.receive(t.Context()); err != nil || got.Source != "tab" {
		t.Errorf("the next signal is from %q, with the error %v", got.Source, err)
	}
}

func TestOnlyTrustedPeersGetPendingConnectionsAndOnlySoMany(t *testing.T) {
	p := &Peer{
		options: Options{Trusted: []string{"tab"}, Log: slog.New(slog.DiscardHandler)}, api: newAPI(),
		conns: map[connKey]*Conn{},
	}
	p.ctx, p.cancel = context.WithCancel(t.Context())
	defer p.Close()
	early := func(source string, i int) signal { // With no offer, no socket is opened.
		return signal{
			Type: typeCandidate, Source: source,
			Payload: payload{Type: dataConnection, ConnectionID: strconv.Itoa(i)},
		}
	}
	if p.connFor(early("stranger", 0)) != nil {
		t.Error("a stranger got a connection")
	}
	for i := range pendingMax + 1 {
		if got := p.connFor(early("tab", i)) != nil; got != (i < pendingMax) {
			t.Errorf("connection %d was begun: %v", i, got)
		}
	}
	if p.connFor(early("stranger", 0)) != nil {
		t.Error("a stranger reached the tab's connection by its id")
	}
	c := p.connFor(early("tab", 0))
	p.route(signal{Type: typeLeave, Source: "tab"})
	if err := context.Cause(c.ctx); !errors.Is(err, errNoSuchPeer) {
		t.Errorf("after LEAVE, the connection's error is %v", err)
	}
}
