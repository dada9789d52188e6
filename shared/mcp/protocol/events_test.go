package protocol

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEventsAreReadAsAHostReadsThem(t *testing.T) {
	const stream = "\uFEFFid: 1\r\ndata:a\r\ndata: b\r\n\r\n" +
		": comment\nevent: e\rretry: 5\rdata: c\r\rdata: cut short\n"
	for _, from := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
		events := NewEventReader(from, 100)
		for _, want := range []string{"|1||a\nb\n", "e||5|c\n"} {
			e, err := events.Next()
			if got := strings.Join([]string{e.Name, e.ID, e.Retry, string(e.Data)}, "|"); got != want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
		if _, err := events.Next(); !errors.Is(err, io.EOF) {
			t.Errorf("an event that is cut short gave %v", err)
		}
	}
}

func TestReadingStopsWhenMemoryIsRefused(t *testing.T) {
	full := errors.New("out of memory")
	for _, stream := range []string{"data: " + strings.Repeat("x", 60), strings.Repeat("data: x\n", 30) + "\n"} {
		events := NewEventReader(strings.NewReader(stream), 100)
		events.Reserve = func(bytes int) error {
			if bytes > 50 {
				return full
			}
			return nil
		}
		if _, err := events.Next(); !errors.Is(err, full) {
			t.Errorf("%.20q gave %v", stream, err)
		}
	}
}

func TestEventsAreBounded(t *testing.T) {
	longLine := "data: " + strings.Repeat("x", 200) + "\n\n"
	manyLines := strings.Repeat("data: x\n", 60) + "\n"
	for _, stream := range []string{longLine, manyLines} {
		if _, err := NewEventReader(strings.NewReader(stream), 100).Next(); !errors.Is(err, ErrEventTooLarge) {
			t.Errorf("%.20q gave %v", stream, err)
		}
	}
}

func eventsIn(from io.Reader) []Event {
	var events []Event
	reader := NewEventReader(from, 1<<20)
	for {
		e, err := reader.Next()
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
			e.Data = []byte("{}\n")
			sent := Event{e.Name, e.ID, e.Retry, []byte("{}")}.Encode()
			if got := eventsIn(bytes.NewReader(sent)); !reflect.DeepEqual(got, []Event{e}) {
				t.Errorf("%q reaches the host as %q", e, got)
			}
		}
	})
}
