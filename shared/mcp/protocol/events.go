package protocol

import (
	"bufio"
	"bytes"
	"io"
)

// EventStreamType is the media type of server-sent events.
const EventStreamType = "text/event-stream"

// Event is one server-sent event. An event with no data only tells the host where or when to resume.
type Event struct {
	Name, ID, Retry string
	// Data has a line feed after each of its lines, when it comes from an [EventReader].
	Data []byte
}

// Encode frames the event for a stream. Its data must be a single line, with no line feed.
func (e Event) Encode() []byte {
	var frame bytes.Buffer
	writeField := func(name, value string) {
		if value != "" {
			frame.WriteString(name + ": " + value + "\n")
		}
	}
	writeField("event", e.Name)
	writeField("id", e.ID)
	writeField("retry", e.Retry)
	frame.WriteString("data: ")
	frame.Write(e.Data)
	frame.WriteString("\n\n")
	return frame.Bytes()
}

// ErrEventTooLarge means that an event, or one line of it, is over the reader's limit.
var ErrEventTooLarge = bufio.ErrTooLong

// EventReader reads server-sent events. Unlike the SSE libraries, it reports each event's own id and retry fields,
// which the passthrough forwards, and lets its caller account for the memory that it uses.
type EventReader struct {
	// Reserve is called with the size of a buffer as that grows. If it returns an error, so does Next.
	Reserve func(bytes int) error

	lines    *bufio.Scanner
	bytesMax int
	afterCR  bool // The last line ended in CR, so an LF that follows belongs to it.
	searched int  // So many bytes of the current line are known to hold no line end.
}

// NewEventReader returns a reader that refuses an event with more than bytesMax of data.
func NewEventReader(from io.Reader, bytesMax int) *EventReader {
	r := &EventReader{Reserve: func(int) error { return nil }, lines: bufio.NewScanner(from), bytesMax: bytesMax}
	r.lines.Buffer(nil, bytesMax+len("data: \r\n"))
	r.lines.Split(r.splitLine)
	return r
}

// Next returns the next event, which is empty for a comment. At the end of the stream it returns [io.EOF], and drops
// an event that is incomplete.
func (r *EventReader) Next() (Event, error) {
	var e Event
	for r.lines.Scan() {
		line := bytes.TrimPrefix(r.lines.Bytes(), []byte("\uFEFF"))
		if len(line) == 0 {
			return e, nil
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			e.Name = string(value)
		case "id":
			e.ID = string(value)
		case "retry":
			e.Retry = string(value)
		case "data":
			if len(e.Data)+len(value) > r.bytesMax {
				return Event{}, ErrEventTooLarge
			}
			e.Data = append(append(e.Data, value...), '\n')
			if err := r.Reserve(len(e.Data)); err != nil {
				return Event{}, err
			}
		}
	}
	if err := r.lines.Err(); err != nil {
		return Event{}, err
	}
	return Event{}, io.EOF
}

// splitLine is a [bufio.SplitFunc] that ends a line at LF, CRLF or CR, as hosts do. It drops an unfinished last line.
func (r *EventReader) splitLine(data []byte, _ bool) (advance int, line []byte, err error) {
	start := 0
	if r.afterCR && bytes.HasPrefix(data, []byte("\n")) {
		start = 1
	}
	from := max(start, r.searched)
	found := bytes.IndexAny(data[from:], "\r\n")
	if found < 0 {
		r.searched = len(data)
		return 0, nil, r.Reserve(len(data))
	}
	end := from + found
	r.afterCR = data[end] == '\r'
	r.searched = 0
	return end + 1, data[start:end], nil
}
