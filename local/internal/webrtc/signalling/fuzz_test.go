package signalling_test

import (
	"encoding/json"
	"testing"
)

func FuzzNoFrameCanForgeItsSender(f *testing.F) {
	f.Add(`{"type":"OFFER","src":"c","SRC":"d","dst":"b","payload":{"sdp":"x"}}`)
	f.Add(`{"type":"OPEN","dst":"b"}`)
	f.Add(`{"type":`)
	f.Fuzz(func(t *testing.T, frame string) {
		s := start(t)
		a, b := s.join("a"), s.join("b")
		a.send(frame, `{"type":"LEAVE"}`)
		for { // Once it has been put out, its frame has been dealt with.
			if _, _, err := a.conn.Read(t.Context()); err != nil {
				break
			}
		}
		b.send(`{"type":"OFFER","dst":"b"}`)
		_, text, err := b.conn.Read(t.Context())
		var got map[string]json.RawMessage
		if err != nil || json.Unmarshal(text, &got) != nil {
			t.Fatalf("got %s, %v", text, err)
		}
		isMarker := string(text) == `{"type":"OFFER","src":"b","dst":"b"}`
		kind := string(got["type"])
		if !isMarker && (string(got["src"]) != `"a"` || kind == `"OPEN"` || kind == `"ERROR"` || kind == `"EXPIRE"`) {
			t.Errorf("got %s", text)
		}
	})
}
