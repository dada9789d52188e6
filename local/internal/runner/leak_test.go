package runner

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"github.com/tabwire/tabwire/local/internal/runner/metrics"
	"github.com/tabwire/tabwire/local/internal/webrtc/signalling"
	"github.com/tabwire/tabwire/local/testenv"
	"github.com/tabwire/tabwire/shared/app"
	"github.com/tabwire/tabwire/shared/app/brokering"
	"github.com/tabwire/tabwire/shared/base/config"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const controlToken = "a-control-token-for-this-test-alone"

// inProcess is a server whose goroutines the test can see. As on Lambda, its node runs only while a request needs it.
type inProcess struct {
	*httptest.Server
	t *testing.T
}

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

func startInProcess(t *testing.T) inProcess {
	settings := must(config.Load(config.Runner, map[string]string{
		"TABWIRE_DATABASE_URL":  testenv.Database(t),
		"TABWIRE_DATA_DIR":      testenv.DataDir(t),
		"TABWIRE_CONTROL_TOKEN": controlToken,
	}))
	log := slog.New(slog.DiscardHandler)
	if err := prepareDataDir(&settings); err != nil {
		t.Fatal(err)
	}
	databaseURL := func(context.Context) (string, error) { return settings.DatabaseURL, nil }
	db := must(openMigrated(t.Context(), databaseURL, ""))
	t.Cleanup(db.Close)
	a := must(brokering.Open(t.Context(), app.Options{DB: db, Config: settings, Log: log}))
	server := httptest.NewServer(mount(a.API, functions(a, signalling.New(a.Config), metrics.New()), false))
	t.Cleanup(server.Close)
	return inProcess{server, t}
}

func (s inProcess) request(ctx context.Context, method, path, body string) (*http.Response, error) {
	request := must(http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body)))
	request.Close = true
	request.Header = http.Header{
		"X-Control-Token":      {controlToken},
		"Content-Type":         {"application/json"},
		"Mcp-Protocol-Version": {"2026-07-28"},
	}
	return s.Client().Do(request)
}

// post returns the reply's body, or the text of the error.
func (s inProcess) post(ctx context.Context, path, body string) string {
	response, err := s.request(ctx, http.MethodPost, path, body)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return string(reply)
}

const registration = `{"id":"1","type":"client:register",
	"payload":{"clientId":"tab","loadId":"load","tools":[{"name":"greet"}]}}`

// Each transport connects a tab until ctx ends, and returns a function that reads the next thing sent to the tab.
var transports = map[string]func(context.Context, inProcess) (next func() string){
	"events": func(ctx context.Context, s inProcess) func() string {
		stream := must(s.request(ctx, http.MethodGet, "/api/control/events?clientId=tab&loadId=load", ""))
		s.post(ctx, "/api/control/messages", registration)
		lines := bufio.NewReader(stream.Body)
		return func() string { return must(lines.ReadString('\n')) }
	},
	"socket": func(ctx context.Context, s inProcess) func() string {
		options := &websocket.DialOptions{HTTPHeader: http.Header{"X-Control-Token": {controlToken}}}
		socket, _, err := websocket.Dial(ctx, s.URL+"/ws/control", options)
		if err != nil {
			s.t.Fatal(err)
		}
		context.AfterFunc(ctx, func() { _ = socket.CloseNow() })
		next := func() string {
			_, frame, err := socket.Read(ctx)
			return string(must(frame, err))
		}
		_ = socket.Write(ctx, websocket.MessageText, []byte(registration))
		next()
		return next
	},
}

var executed = regexp.MustCompile(`command:execute.*?"commandId":"(\w+)"`)

func TestNoGoroutineOutlivesItsRequest(t *testing.T) {
	for name, connect := range transports {
		t.Run(name, func(t *testing.T) {
			s := startInProcess(t)
			idle := goleak.IgnoreCurrent()
			tab, closeTab := context.WithTimeout(t.Context(), time.Minute)
			defer closeTab()
			next := connect(tab, s)
			for path, body := range map[string]string{
				"/api/control/command": `{"clientId":"tab","action":"greet"}`,
				"/mcp":                 `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"greet"}}`,
			} {
				s.call(next, path, body, true)
				s.call(next, path, body, false)
			}
			if goleak.Find(idle) == nil {
				t.Fatal("the open stream's goroutines cannot be seen")
			}
			closeTab()
			err := goleak.Find(idle)
			deadline := time.Now().Add(10 * time.Second) // This is sooner than the calls would time out.
			for err != nil && time.Now().Before(deadline) {
				err = goleak.Find(idle)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

// call sends a command, and waits until the tab has it. The tab then answers or, if not answered, the caller hangs up.
func (s inProcess) call(next func() string, path, body string, answered bool) {
	ctx, hangUp := context.WithCancel(s.t.Context())
	defer hangUp()
	reply := make(chan string, 1)
	go func() { reply <- s.post(ctx, path, body) }()
	var command []string
	for command == nil {
		command = executed.FindStringSubmatch(next())
	}
	if !answered {
		return
	}
	payload := `{"commandId":"` + command[1] + `","success":true,"data":"hello"}`
	s.post(ctx, "/api/control/messages", `{"id":"2","type":"command:result","payload":`+payload+`}`)
	if got := <-reply; !strings.Contains(got, "hello") {
		s.t.Errorf("%s answered %s", path, got)
	}
}
