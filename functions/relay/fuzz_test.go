package relay

import (
	"bytes"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func eventsIn(from io.Reader) (events []event) {
	for reader := newEventReader(from, 1<<20); ; {
		e, err := reader.next()
		if err != nil {
			return events
		}
		events = append(events, e)
	}
}

func FuzzEventsDoNotDependOnHowTheyArrive(f *testing.F) {
	f.Add("\uFEFFid: 1\r\ndata:a\r\ndata: b\r\n\r\n: comment\nevent: e\rretry: 5\rdata: c\r\rdata: cut")
	f.Fuzz(func(t *testing.T, stream string) {
		events := eventsIn(strings.NewReader(stream))
		if slowly := eventsIn(iotest.OneByteReader(strings.NewReader(stream))); !reflect.DeepEqual(events, slowly) {
			t.Fatalf("got %q at once, and %q byte by byte", events, slowly)
		}
		for _, e := range events {
			e.data = []byte("{}\n")
			sent := event{e.name, e.id, e.retry, []byte("{}")}.encode()
			if got := eventsIn(bytes.NewReader(sent)); !reflect.DeepEqual(got, []event{e}) {
				t.Errorf("%q reaches the host as %q", e, got)
			}
		}
	})
}

// A server that matches keys exactly, as Go does not, must find the method and tool that were checked.
func FuzzWhatGoesUpIsWhatWasChecked(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"drop","NAME":"read","arguments":{}}}`)
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","Method":"ping","params":{"name":"drop"}}`)
	f.Add(`{"jsonrpc":"2.0","id":1,"result":{},"params":{}}`)
	f.Fuzz(func(t *testing.T, body string) {
		var m message
		checked, err := m.parse([]byte(body))
		if err != nil {
			return
		}
		up := objectOf(wire.Encode(m))
		if up.text("method") != m.Method || (m.Method == methodCall && objectOf(up["params"]).text("name") != checked.Name) {
			t.Errorf("checked %q %q, and sent %s", m.Method, checked.Name, wire.Encode(m))
		}
	})
}
