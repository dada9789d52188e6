package mcpstdio

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

// script plays both the host and the server, for replies that a real server seldom gives.
type script struct {
	t        *testing.T
	in       io.WriteCloser
	lines    chan string
	requests chan *exchange
	done     chan error
}

type exchange struct {
	*http.Request
	body string
	w    http.ResponseWriter
	end  chan struct{}
}

func next[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(30 * time.Second):
		t.Fatal("gave up waiting")
		panic("unreachable")
	}
}

func newScript(t *testing.T) *script {
	s := &script{t: t, lines: make(chan string, 10), requests: make(chan *exchange, 10), done: make(chan error, 1)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		x := &exchange{r, string(body), w, make(chan struct{})}
		s.requests <- x
		select {
		case <-x.end:
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	in, toRelay := io.Pipe()
	fromRelay, out := io.Pipe()
	s.in = toRelay
	go func() {
		defer close(s.lines)
		for lines := bufio.NewScanner(fromRelay); lines.Scan(); {
			s.lines <- lines.Text()
		}
	}()
	go func() {
		defer out.Close()
		s.done <- Run(t.Context(), Config{
			In: in, Out: out, Poll: time.Hour, Log: func(string) {},
			Gateway: apiclient.NewGateway(func(context.Context) (*apiclient.Client, error) {
				return apiclient.New(apiclient.Config{URL: server.URL, Token: "token"})
			}),
			Explain: func(err error) string {
				_, unsettled := errors.AsType[*apiclient.UnsettledError](err)
				return fmt.Sprintf("%v; unsettled=%v", err, unsettled)
			},
		})
	}()
	s.say(initialize)
	s.open("first")
	s.hears(`"tools":{"listChanged":true}`)
	return s
}

const (
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize",` +
		`"params":{"protocolVersion":"2025-06-18","capabilities":{"elicitation":{}}}}`
	call   = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add"}}`
	result = `{"jsonrpc":"2.0","id":1,"result":{"n":18446744073709551615}}`
)

func (s *script) say(line string) { _, _ = io.WriteString(s.in, line+"\n") }

func (s *script) hears(text string) {
	s.t.Helper()
	if line := next(s.t, s.lines); !strings.Contains(line, text) {
		s.t.Fatalf("the host got %s, want %s", line, text)
	}
}

func (s *script) gets(session, text string) *exchange {
	s.t.Helper()
	x := next(s.t, s.requests)
	if !strings.Contains(x.Method+" "+x.body, text) || x.Header.Get(protocol.SessionHeader) != session ||
		(x.Header.Get(protocol.VersionHeader) == "2025-06-18") != (session != "") {
		s.t.Fatalf("the server got %s %s with %v, want %s in session %q", x.Method, x.body, x.Header, text, session)
	}
	return x
}

func (s *script) open(session string) {
	s.t.Helper()
	x := s.gets("", initialize)
	x.w.Header().Set(protocol.SessionHeader, session)
	x.reply(200, `{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-06-18"}}`)
	s.gets(session, protocol.MethodInitialized).reply(202, "")
}

// ends closes the input, and checks that the relay deletes the session and writes nothing more.
func (s *script) ends(session string) {
	s.t.Helper()
	_ = s.in.Close()
	s.gets(session, "DELETE").reply(204, "")
	if err, line := next(s.t, s.done), next(s.t, s.lines); err != nil || line != "" {
		s.t.Errorf("the relay ended with %v, after %q", err, line)
	}
}

func (x *exchange) reply(status int, body string) {
	x.w.WriteHeader(status)
	_, _ = io.WriteString(x.w, body)
	close(x.end)
}

func (x *exchange) stream(text string) {
	x.w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(x.w, text)
	_ = http.NewResponseController(x.w).Flush()
}

func TestEventsReachTheHostAndItsAnswerTheServer(t *testing.T) {
	s := newScript(t)
	s.say(call)
	x := s.gets("first", call)
	x.stream(": ping\n\nid: 1\ndata:\n\n" +
		"event: message\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata:\"id\":\"q\",\"method\":\"elicitation/create\"}\r\n\r\n")
	s.hears(`{"jsonrpc":"2.0","id":"q","method":"elicitation/create"}`)
	const answer = `{"jsonrpc":"2.0","id":"q","result":{"action":"accept"}}`
	s.say(answer)
	s.gets("first", answer).reply(202, "")
	x.stream("data: " + result + "\n\n")
	s.hears(result)
	s.ends("first")
}

func TestACallIsRepeatedUnderOneKey(t *testing.T) {
	s := newScript(t)
	s.say(call)
	cut := s.gets("first", call)
	cut.stream("data: {\"jsonrpc\":")
	close(cut.end)
	proxied := s.gets("first", call)
	proxied.reply(502, "Bad Gateway")
	last := s.gets("first", call)
	last.reply(200, result)
	s.hears(result)

	s.say(call)
	other := s.gets("first", call)
	other.reply(400, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"no"}}`)
	s.hears(`"id":1,"error":{"code":-32600`)
	key := func(x *exchange) string { return x.Header.Get("Idempotency-Key") }
	if key(cut) != key(proxied) || key(cut) != key(last) || key(cut) == key(other) {
		t.Errorf("the keys were %q, %q, %q and, for another call, %q", key(cut), key(proxied), key(last), key(other))
	}
	s.ends("first")
}

func TestALostSessionIsReplacedUnlessTheCallMayHaveRun(t *testing.T) {
	s := newScript(t)
	s.say(call)
	s.gets("first", call).reply(404, "")
	s.open("second")
	s.gets("second", call).reply(200, result)
	s.hears(result)

	s.say(call)
	s.gets("second", call).reply(504, "")
	s.gets("second", call).reply(404, "")
	s.hears("unsettled=true")
	s.ends("second")
}

func TestACancelledCallIsNeitherAnsweredNorRepeated(t *testing.T) {
	s := newScript(t)
	s.say(call)
	x := s.gets("first", call)
	s.say(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	s.gets("first", protocol.MethodCancelled).reply(202, "")
	x.reply(503, "")
	s.ends("first")
}
