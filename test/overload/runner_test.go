//go:build slow

package overload

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tabwire/tabwire/test/rig"
)

const (
	callers = 200
	// serviceToken makes the bystander another caller than those of the flood.
	serviceToken = "the-service-token-of-the-bystander"
)

// loadedRunner is a runner under load, and what was seen of it.
type loadedRunner struct {
	*rig.Server
	t          testing.TB
	messageMax int
	served     []time.Duration // the bystander's calls

	mu       sync.Mutex // guards refusals
	refusals []time.Duration
}

func newLoadedRunner(t testing.TB, messageMax int, env []string) *loadedRunner {
	limits := []string{
		fmt.Sprint("TABWIRE_MAX_MESSAGE=", messageMax), fmt.Sprint("TABWIRE_MAX_BODIES_IN_FLIGHT=", 16*messageMax),
	}
	return &loadedRunner{Server: rig.Runner(t, rig.Options{
		Production: true, Env: slices.Concat(limits, env, []string{"TABWIRE_SERVICE_TOKEN=" + serviceToken}),
	}), t: t, messageMax: messageMax}
}

// largest is the size of a value that just fits in a message.
func (s *loadedRunner) largest() int { return s.messageMax - 1024 }

// watched runs a load while a bystander calls its own tab, and fails if any of those calls does.
// The tab never resends a result, and changes its catalog. Call and result are too large to pass uncounted.
func (s *loadedRunner) watched(load func()) {
	tab := s.Device().Tab(rig.TabOptions{ID: "bystander", Handle: rig.Echo})
	caller, padding := s.As(rig.Headers{"X-Auth-Token": serviceToken}), strings.Repeat("x", 32<<10)
	over, done := make(chan struct{}), make(chan struct{})
	defer func() { close(over); <-done }()
	go func() {
		defer close(done)
		for last := false; !last; {
			select {
			case <-over:
				last = true
			case <-time.After(20 * time.Millisecond):
			}
			start := time.Now()
			reply := tab.Send("client:tools", rig.Object{"clientId": tab.ID, "tools": []rig.Object{{"name": "echo"}}})
			if reply.Status == http.StatusOK {
				reply = caller.Command(rig.Object{
					"clientId": tab.ID, "action": "echo", "args": rig.Object{"n": len(s.served), "padding": padding},
				})
			}
			if reply.Get("data.n") != fmt.Sprint(len(s.served)) {
				s.t.Errorf("the bystander got %d: %.300s", reply.Status, reply.Body)
				return
			}
			s.served = append(s.served, time.Since(start))
		}
	}()
	load()
}

// atOnce releases so many goroutines together, and waits for them.
func atOnce(count int, each func(i int)) {
	var all sync.WaitGroup
	start := make(chan struct{})
	for i := range count {
		all.Go(func() { <-start; each(i) })
	}
	close(start)
	all.Wait()
}

// outcome is a reply that a scenario allows.
type outcome struct {
	status int
	text   string
}

func (o outcome) is(reply rig.Reply) bool {
	return reply.Status == o.status && strings.Contains(reply.Body, o.text)
}

var (
	overMessage  = outcome{413, "TABWIRE_MAX_MESSAGE"}
	overInFlight = outcome{429, "TABWIRE_MAX_BODIES_IN_FLIGHT"}
)

// flood has every caller post a request. See [loadedRunner.expect] for the outcomes.
func (s *loadedRunner) flood(r request, needed outcome, allowed ...outcome) {
	s.expect(callers, func(int) rig.Reply { return s.post(r) }, needed, allowed...)
}

func (s *loadedRunner) once(r request, needed outcome) {
	s.expect(1, func(int) rig.Reply { return s.post(r) }, needed)
}

// expect makes requests at once. At least one must have the needed outcome, and the rest an allowed one.
func (s *loadedRunner) expect(count int, ask func(i int) rig.Reply, needed outcome, allowed ...outcome) {
	seen, unexpected := map[outcome]int{}, map[string]int{}
	atOnce(count, func(i int) {
		start := time.Now()
		reply := ask(i)
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, o := range append([]outcome{needed}, allowed...) {
			if o.is(reply) {
				seen[o]++
				if o.status >= 400 && o.status != http.StatusUnauthorized {
					s.refusals = append(s.refusals, time.Since(start))
				}
				return
			}
		}
		unexpected[fmt.Sprintf("%d %.300s", reply.Status, reply.Body)]++
	})
	if seen[needed] == 0 || len(unexpected) > 0 {
		s.t.Errorf("got %v and, unexpectedly, %v; want at least one %v", seen, unexpected, needed)
	}
}

// request is made with the control token. All callers share its body, so that the test itself stays small.
type request struct {
	path, body string
	method     string // POST if empty
	key        string // of idempotency
	chunked    bool
	hangUp     chan struct{} // if set, the reply is left unread until it closes
}

// post reads the reply while it writes. net/http's client may report only the
// failed write when a server refuses a body early.
func (s *loadedRunner) post(r request) rig.Reply {
	conn, err := s.send(r)
	if err != nil {
		return rig.Reply{Body: err.Error()}
	}
	if r.hangUp == nil {
		defer conn.Close()
	} else {
		go func() { <-r.hangUp; _ = conn.Close() }()
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // That would read the rest.
	if err != nil {
		return rig.Reply{Body: err.Error()}
	}
	start, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
	return rig.Reply{Status: response.StatusCode, Body: string(start)}
}

func (s *loadedRunner) send(r request) (net.Conn, error) {
	out, _ := http.NewRequest(cmp.Or(r.method, http.MethodPost), s.URL+r.path, strings.NewReader(r.body))
	out.Header.Set("Content-Type", "application/json")
	out.Header.Set("Mcp-Protocol-Version", "2026-07-28")
	out.Header.Set("Idempotency-Key", r.key)
	if r.chunked {
		// Its WriteTo would copy it whole.
		out.ContentLength, out.Body = -1, io.NopCloser(struct{ io.Reader }{out.Body})
	}
	return s.dial(out)
}

// dial starts to write a request, and leaves the reading to its caller.
func (s *loadedRunner) dial(out *http.Request) (net.Conn, error) {
	conn, err := net.Dial("tcp", out.URL.Host)
	if err != nil {
		return nil, err
	}
	out.Header.Set("X-Control-Token", s.Token)
	_ = conn.SetDeadline(time.Now().Add(5 * rig.Timeout))
	go out.Write(conn) //nolint:errcheck // The reply, or the lack of one, says what happened.
	return conn, nil
}
