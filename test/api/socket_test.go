package api_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/tabwire/tabwire/test/rig"
)

func TestSocketRefusalsAreCloseCodes(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{})
	s.Device().Tab(rig.TabOptions{ID: "taken"})
	for want, client := range map[int]rig.Client{
		4001: s.PageAt("http://localhost:3000").With("X-Control-Token", "wrong"),
		4003: s.Device(),
		403:  s.Admin().With("Origin", "https://evil.example"),
	} {
		tab, refusal := client.TryTab(rig.TabOptions{ID: "taken", WebSocket: true})
		if tab != nil || refusal.Status != want {
			t.Errorf("got %d, want %d", refusal.Status, want)
		}
	}
	s.Admin().Get("/ws/control").Want(400, "WebSocket upgrade")
}

func TestSocketOfOurOwnTabs(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{Env: []string{"TABWIRE_MAX_MESSAGE=1MB"}})
	offer := []string{"tabwire", "tabwire.token." + base64.RawURLEncoding.EncodeToString([]byte(s.Token))}
	//nolint:bodyclose // Dial owns it.
	conn, _, err := websocket.Dial(t.Context(), s.URL+"/ws/control", &websocket.DialOptions{Subprotocols: offer})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.CloseNow() //nolint:errcheck // It is closed by then.
	conn.SetReadLimit(-1)
	read := func() string {
		for {
			_, frame, err := conn.Read(t.Context())
			if err != nil {
				return err.Error()
			}
			if rig.Pick(string(frame), "type") != "server:ping" {
				return string(frame)
			}
		}
	}
	exchange := func(frame string, wants ...string) {
		t.Helper()
		_ = conn.Write(t.Context(), websocket.MessageText, []byte(frame))
		if got := read(); !rig.ContainsAll(got, wants...) {
			t.Fatalf("%.100s was answered with %s, want %v", frame, got, wants)
		}
	}

	_ = conn.Write(t.Context(), websocket.MessageBinary, []byte("ignored"))
	exchange(`{"id":"1","type":"client:register","payload":{"clientId":"tab","loadId":"l","tools":[]}}`,
		`"server:registered"`, `"replyTo":"1"`, `"pingMs":5000`)
	exchange(`{"id":`, `"server:error"`, `"status":400`, "Malformed JSON")
	exchange(`{"id":"2","type":"client:heartbeat","payload":{"clientId":"tab"}}`, `"server:ack"`, `"replyTo":"2"`)

	pad := strings.Repeat("é", 400_000)
	reply := s.Admin().Begin(rig.CommandTo("tab", "args", rig.Object{"pad": pad}))
	command := read()
	if rig.Pick(command, "payload.args.pad") != pad {
		t.Fatalf("the tab got %.200s", command)
	}
	exchange(`{"id":"3","type":"command:result","payload":{"success":true,"commandId":"`+rig.Pick(command,
		"payload.commandId")+`"}}`, `"server:ack"`)
	rig.AwaitReply(t, reply).Want(200)
	s.Admin().Get("/api/control/clients").Want(200, `"transport":"websocket"`)

	exchange(`"`+strings.Repeat("x", 1<<20)+`"`, "StatusMessageTooBig", "TABWIRE_MAX_MESSAGE")
}

func TestSignallingSaysWhenItIsNotThere(t *testing.T) {
	t.Parallel()
	s, why := rig.Start(t), "--peerjs"
	if s.Stack != nil {
		why = "not available on Lambda"
	}
	s.As(nil).Get("/peerjs").Want(501, why)
	s.As(nil).Get("/peerjs/id").Want(501, why)
}
