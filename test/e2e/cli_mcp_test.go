package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tabwire/tabwire/test/rig"
)

const (
	relayModern = "2026-07-28"
	relayLegacy = "2025-06-18"
	relayedSlow = "shadowclaw_client_slow"
)

func inBothEras(t *testing.T, test func(t *testing.T, version string)) {
	t.Helper()
	for _, version := range []string{relayModern, relayLegacy} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, version)
		})
	}
}

// slowTab leaves its calls to the test.
func slowTab(s *rig.Server) *rig.Tab {
	return s.Admin().Tab(rig.TabOptions{ID: "tab", LoadID: "load", Tools: []rig.Object{{"name": "slow"}}})
}

// relayHost is the SDK's client on `tabwire mcp`. It fails on any output that is not protocol.
type relayHost struct {
	*mcp.ClientSession
	t        *testing.T
	changed  chan struct{}
	progress chan string
}

func startRelayHost(t *testing.T, s *rig.Server, version string, args ...string) *relayHost {
	t.Helper()
	return hostOf(t, s.CLICommand(append([]string{"mcp", "--poll", "0.1"}, args...)...), version)
}

func hostOf(t *testing.T, command *exec.Cmd, version string) *relayHost {
	t.Helper()
	h := &relayHost{t: t, changed: make(chan struct{}, 100), progress: make(chan string, 100)}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { h.changed <- struct{}{} },
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			h.progress <- fmt.Sprint(r.Params.ProgressToken, " ", r.Params.Progress, " ", r.Params.Message)
		},
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: rig.Object{"response": "yes to " + r.Params.Message}}, nil
		},
	})
	var err error
	h.ClientSession, err = client.Connect(t.Context(), &mcp.CommandTransport{Command: command}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := h.Close(); err != nil {
			t.Errorf("the relay did not end cleanly: %v", err)
		}
	})
	if got := h.InitializeResult(); got.ProtocolVersion != version || !got.Capabilities.Tools.ListChanged {
		t.Fatalf("the relay speaks %s, with %+v", got.ProtocolVersion, got.Capabilities.Tools)
	}
	return h
}

func (h *relayHost) lists(name string) bool {
	h.t.Helper()
	list, err := h.ListTools(h.t.Context(), nil)
	if err != nil {
		h.t.Fatal(err)
	}
	return slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == name })
}

// awaitListing lists again only when told to, as a host does.
func (h *relayHost) awaitListing(name string, want bool) {
	h.t.Helper()
	for {
		rig.Receive(h.t, "tools/list_changed", h.changed)
		if h.lists(name) == want {
			return
		}
	}
}

// begin calls a tool, and returns a function that waits for its text or its error.
func (h *relayHost) begin(ctx context.Context, name string) func() string {
	done := make(chan string, 1)
	go func() {
		result, err := h.CallTool(ctx, &mcp.CallToolParams{Name: name, Meta: mcp.Meta{"progressToken": "token"}})
		if err != nil {
			done <- "error: " + err.Error()
		} else {
			done <- result.Content[0].(*mcp.TextContent).Text
		}
	}()
	return func() string { return rig.Receive(h.t, "the result of "+name, done) }
}

func TestRelayListsCallsAndAnnouncesChanges(t *testing.T) {
	t.Parallel()
	rig.NeedStreams(t) // For progress.
	inBothEras(t, func(t *testing.T, version string) {
		s := rig.Start(t)
		host := startRelayHost(t, s, version)
		if host.lists(relayedSlow) {
			t.Fatal("a tool is listed before its tab came")
		}
		tab := slowTab(s)
		host.awaitListing(relayedSlow, true)

		first := host.begin(t.Context(), relayedSlow)
		held := tab.Next()
		second := host.begin(t.Context(), relayedSlow)
		tab.Answer(tab.Next(), rig.Object{"result": "overtook\n🛒"})
		cliPrints(t, second(), "overtook\n🛒")

		tab.Send("command:progress", rig.Object{"commandId": held.CommandID, "progress": 1, "message": "half"}).Want(200)
		cliPrints(t, rig.Receive(t, "progress", host.progress), "token 1 half")
		tab.Send("command:ask", rig.Object{"commandId": held.CommandID, "seq": 1, "message": "milk?",
			"requestedSchema": rig.Object{"type": "object", "properties": rig.Object{"response": rig.Object{"type": "string"}}}}).Want(200)
		if got := tab.Next(); got.Type != "command:answer" || got.Action != "accept" {
			t.Fatalf("the tab got %+v, want the host's answer", got)
		}
		tab.Answer(held, rig.Object{"result": "done"})
		cliPrints(t, first(), "done")

		// A name that no header can carry as it is must still reach the lookup.
		if got := host.begin(t.Context(), " nö\nsuch")(); !strings.Contains(got, "Unknown tool") {
			t.Errorf("an odd name gave %q", got)
		}
		if len(host.changed) > 0 {
			t.Error("a change was announced while nothing changed")
		}
		tab.Send("client:unregister", rig.Object{"clientId": "tab"}).Want(200)
		host.awaitListing(relayedSlow, false)
	})
}

func TestRelayPassesOnACancellation(t *testing.T) {
	t.Parallel()
	inBothEras(t, func(t *testing.T, version string) {
		s := rig.Runner(t, rig.Options{})
		tab := slowTab(s)
		ctx, cancel := context.WithCancel(t.Context())
		startRelayHost(t, s, version).begin(ctx, relayedSlow)
		command := tab.Next()

		cancel()

		if got := tab.Next(); got.Type != "command:cancel" || got.CommandID != command.CommandID {
			t.Errorf("the tab got %+v, want a cancel", got)
		}
	})
}

func TestRelayOutlastsARestartInMidCall(t *testing.T) {
	t.Parallel()
	inBothEras(t, func(t *testing.T, version string) {
		s := rig.Runner(t, rig.Options{})
		tab := slowTab(s)
		host := startRelayHost(t, s, version, "--data-dir", s.DataDir)
		for _, restart := range []struct {
			signal os.Signal
			port   int
		}{{os.Kill, rig.FreePort(t)}, {os.Interrupt, 0}} {
			result := host.begin(t.Context(), relayedSlow)
			command := tab.Next()

			s.Signal(restart.signal)
			s.AwaitExit()
			if restart.port != 0 {
				s.Port = restart.port
			}
			s.Restart()
			tab = s.Admin().Tab(tab.TabOptions)
			tab.Answer(command, rig.Object{"result": restart.signal.String()}).Want(200)

			cliPrints(t, result(), restart.signal.String())
			// A resuming tab is sent an open command again, under its old id.
			marker := s.Admin().Command(commandTo("tab", "wait", false)).Want(202).Get("commandId")
			for got := tab.Next(); got.CommandID != marker; got = tab.Next() {
				if got.CommandID != command.CommandID || got.Type != "command:execute" {
					t.Fatalf("after %v the tab got %+v", restart.signal, got)
				}
			}
			tab.Answer(rig.Command{CommandID: marker}, nil).Want(200)
		}

		s.Token = strings.TrimSpace(cliSucceeds(t, s.CLI("token", "rotate")))
		if !host.lists(relayedSlow) {
			t.Error("the tool is gone after a rotation of the token")
		}
	})
}

func TestRelayDoesNotRepeatACallOnAnotherDatabase(t *testing.T) {
	t.Parallel()
	s, other := rig.Runner(t, rig.Options{}), rig.Runner(t, rig.Options{})
	tab, otherTab := slowTab(s), slowTab(other)
	host := startRelayHost(t, s, relayModern, "--data-dir", s.DataDir)
	result := host.begin(t.Context(), relayedSlow)
	tab.Next()

	// Discovery now leads to the other runner, with its token.
	file, err := os.ReadFile(filepath.Join(other.DataDir, "control-token.json"))
	if err == nil {
		err = os.WriteFile(filepath.Join(s.DataDir, "control-token.json"), file, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	s.Kill()

	if got := result(); !strings.Contains(got, "may have run") {
		t.Errorf("the call gave %q", got)
	}
	wantNoCommand(t, other.Admin(), otherTab)
	result = host.begin(t.Context(), relayedSlow)
	otherTab.Answer(otherTab.Next(), rig.Object{"result": "a new call"})
	cliPrints(t, result(), "a new call")
}

func TestRelayStartsBeforeTheServer(t *testing.T) {
	t.Parallel()
	inBothEras(t, func(t *testing.T, version string) {
		s := rig.NewRunner(t, rig.Options{})
		host := startRelayHost(t, s, version, "--data-dir", s.DataDir)
		if host.lists(relayedSlow) {
			t.Fatal("a tool is listed with no server")
		}
		if got := host.begin(t.Context(), relayedSlow)(); !strings.Contains(got, "tabwire serve") {
			t.Errorf("a call with no server gave %q", got)
		}

		s.Restart()
		tab := slowTab(s)

		host.awaitListing(relayedSlow, true)
		result := host.begin(t.Context(), relayedSlow)
		tab.Answer(tab.Next(), rig.Object{"result": "done"})
		cliPrints(t, result(), "done")
	})
}

// rawRelay is `tabwire mcp`, spoken to line by line.
type rawRelay struct {
	t       *testing.T
	command *exec.Cmd
	in      io.WriteCloser
	lines   chan string
	stderr  bytes.Buffer
}

func startRawRelay(t *testing.T, s *rig.Server, args ...string) *rawRelay {
	t.Helper()
	r := &rawRelay{t: t, command: s.CLICommand(append([]string{"mcp"}, args...)...), lines: make(chan string, 100)}
	r.command.Stderr = &r.stderr
	r.in, _ = r.command.StdinPipe()
	out, _ := r.command.StdoutPipe()
	if err := r.command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.command.Process.Kill() })
	go func() {
		defer close(r.lines)
		lines := bufio.NewScanner(out)
		for lines.Buffer(nil, 1<<20); lines.Scan(); {
			r.lines <- lines.Text()
		}
	}()
	return r
}

func (r *rawRelay) say(lines ...string) {
	r.t.Helper()
	if _, err := io.WriteString(r.in, strings.Join(lines, "\n")+"\n"); err != nil {
		r.t.Fatal(err)
	}
}

// hears wants the next line to be a response with this id, and to contain each text.
func (r *rawRelay) hears(id string, texts ...string) {
	r.t.Helper()
	line := rig.Receive(r.t, "the response to "+id, r.lines)
	if rig.Pick(line, "jsonrpc") != "2.0" || rig.Pick(line, "id") != id ||
		slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
		r.t.Fatalf("the relay wrote %.500s\nwant id %s and %q", line, id, texts)
	}
}

// ends wants no more output and a clean exit, and returns stderr.
func (r *rawRelay) ends() string {
	r.t.Helper()
	if line := rig.Receive(r.t, "the end of the output", r.lines); line != "" {
		r.t.Fatalf("the relay also wrote %.500s", line)
	}
	if err := r.command.Wait(); err != nil {
		r.t.Fatalf("%v: %s", err, &r.stderr)
	}
	return r.stderr.String()
}

const (
	rawInitialize  = `{"jsonrpc":"2.0","id":"open","method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`
	rawInitialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	rawList        = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	rawCall        = `{"jsonrpc":"2.0","id":18446744073709551615,"method":"tools/call","params":{"name":"` + relayedSlow + `"}}`
	rawCallID      = "18446744073709551615"
)

func TestRelayKeepsOneSessionForALegacyHost(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	tab := slowTab(s)
	var lastHeader atomic.Pointer[http.Header]
	var openings atomic.Int64
	target, _ := url.Parse(s.URL)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	spy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if string(body) == rawInitialize {
			openings.Add(1)
		}
		lastHeader.Store(&r.Header)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(spy.Close)
	inSession := func() rig.Client {
		cliPrints(t, lastHeader.Load().Get("Mcp-Protocol-Version"), relayLegacy)
		return s.Admin().With("Mcp-Session-Id", lastHeader.Load().Get("Mcp-Session-Id"))
	}
	relay := startRawRelay(t, s, "--url", spy.URL, "--poll", "600")

	relay.say(rawInitialize, rawInitialized, rawList)
	relay.hears("open", `"listChanged":true`, relayLegacy)
	relay.hears("1", relayedSlow)

	inSession().Do("DELETE", "/mcp", nil).Want(204)
	relay.say(rawCall)
	command := tab.Next()
	second := inSession()
	rpc(second, "ping", nil).Want(200)

	_ = relay.in.Close()
	tab.Answer(command, rig.Object{"result": "after the end of input"})
	relay.hears(rawCallID, "after the end of input")
	cliPrints(t, relay.ends(), "")
	rpc(second, "ping", nil).Want(404)
	if got := openings.Load(); got != 2 {
		t.Errorf("the host's initialize was sent %d times, want 2", got)
	}
}

func TestRelayRejoinsACallWhoseConnectionBroke(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	tab := slowTab(s)
	proxy := rig.NewProxy(t, s.URL)
	relay := startRawRelay(t, s, "--url", proxy.URL)
	relay.say(rawInitialize, rawCall)
	relay.hears("open")
	command := tab.Next()

	proxy.Cut()
	tab.Answer(command, rig.Object{"result": "done"}).Want(200)

	relay.hears(rawCallID, `"done"`)
	wantNoCommand(t, s.Admin(), tab)
	_ = relay.command.Process.Signal(syscall.SIGTERM)
	relay.ends()
}

func TestRelayAnswersBadLinesAndGoesOn(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	relay := startRawRelay(t, s, "--mcp-transport", "stdio", "--relay-client-tools")
	relay.say("", " \r", rawInitialize+"\r")
	relay.hears("open", "serverInfo")
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{}}`
	modern := func(method, version, params string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":{%s`+meta+`}}`, method, params, version)
	}
	for _, c := range []struct{ line, id, want string }{
		{`{"jsonrpc":`, "null", "-32700"},
		{"\xff\x00", "null", "-32700"},
		{"[" + rawList + "]", "null", "-32600"},
		{`null`, "null", "-32600"},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, "null", "-32600"},
		{`{"id":2,"method":"ping"}`, "2", "-32600"},
		{`"` + strings.Repeat("x", 16<<20) + `"`, "null", "16 MB"},
		{`{"jsonrpc":"2.0","id":3,"method":"nonesuch"}`, "3", "-32601"},
		{`{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":5}}`, "4", `"error"`},
		{modern("nonesuch", relayModern, ""), "7", "-32601"},
		{modern("tools/list", "2099-01-01", ""), "7", "-32022"},
		{modern("subscriptions/listen", relayModern, ""), "7", "-32602"},
		{`{"jsonrpc":"2.0","id":5,"method":"ping"}`, "5", `"result":{}`},
	} {
		relay.say(c.line)
		relay.hears(c.id, c.want)
	}

	// The last line needs no line break, and a subscription ends with the input.
	const tag = `"io.modelcontextprotocol/subscriptionId":7`
	_, _ = io.WriteString(relay.in, modern("subscriptions/listen", relayModern, `"notifications":{"toolsListChanged":true,"promptsListChanged":true},`))
	_ = relay.in.Close()
	relay.hears("", "notifications/subscriptions/acknowledged", `"notifications":{"toolsListChanged":true}`, tag)
	relay.hears("7", `"resultType":"complete"`, tag)
	relay.ends()
}

func TestRelayNamesTheCure(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	relay := startRawRelay(t, s, "--url", s.URL, "--token", "wrong")
	relay.say(rawInitialize)
	relay.hears("open", `"error"`, "Check --token")

	absent := fmt.Sprintf("http://127.0.0.1:%d", rig.FreePort(t))
	relay = startRawRelay(t, s, "--url", absent)
	relay.say(rawInitialize, rawCall)
	_ = relay.in.Close()
	relay.hears("open", "serverInfo")
	relay.hears(rawCallID, `"error"`, absent, "tabwire serve")
	if stderr := relay.ends(); !strings.Contains(stderr, absent) {
		t.Errorf("stderr does not say that the server is away: %q", stderr)
	}

	for flag, want := range map[string]string{
		"--mcp-transport=http": "must be stdio", "--client=tab": "clientId", "--no-relay-client-tools": "unknown flag",
		"--transport=pigeon": "http or webrtc", "--url=tabs": "must look like",
	} {
		cliPrints(t, cliFails(t, s.CLI("mcp", flag), want).Stdout, "")
	}
}

func TestMCPConfigPrintsEachHostsEntry(t *testing.T) {
	t.Parallel()
	s := rig.NewRunner(t, rig.Options{})
	program, err := filepath.EvalSymlinks(rig.Binary(t, "local/tabwire"))
	if err != nil {
		t.Fatal(err)
	}
	const address, folder = "http://127.0.0.1:1/tabs", `/my "data"`
	const args = `["mcp","--url","` + address + `","--data-dir","/my \"data\""]`
	entry := fmt.Sprintf(`"command":%q,"args":%s}}}`, program, args)
	for host, want := range map[string]struct{ file, entry string }{
		"claude-code":    {".mcp.json", `{"mcpServers":{"tabwire":{"type":"stdio",` + entry},
		"claude-desktop": {"claude_desktop_config.json", `{"mcpServers":{"tabwire":{` + entry},
		"cursor":         {".cursor/mcp.json", `{"mcpServers":{"tabwire":{"type":"stdio",` + entry},
		"vscode":         {".vscode/mcp.json", `{"servers":{"tabwire":{"type":"stdio",` + entry},
		"goose": {"goose/config.yaml", fmt.Sprintf("extensions:\n  tabwire:\n    name: tabwire\n    type: stdio\n    enabled: true\n"+
			"    cmd: %q\n    args: %s\n    timeout: 330\n", program, args)},
		"codex": {".codex/config.toml", fmt.Sprintf("[mcp_servers.tabwire]\ncommand = %q\nargs = %s\ntool_timeout_sec = 330\n", program, args)},
	} {
		run := cliWith(t, s, []string{"TABWIRE_URL=" + address}, "mcp", "config", host, "--data-dir", folder, "--token", "s3cret")
		got := cliSucceeds(t, run)
		if compact := new(bytes.Buffer); json.Compact(compact, []byte(got)) == nil {
			got = compact.String()
		}
		cliPrints(t, got, want.entry)
		if !strings.Contains(run.Stderr, want.file) || !strings.Contains(run.Stderr, "TABWIRE_CONTROL_TOKEN") || strings.Contains(run.Stderr, "s3cret") {
			t.Errorf("for %s, stderr has %q", host, run.Stderr)
		}
	}
	if got := rig.Pick(cliSucceeds(t, s.CLI("mcp", "config", "vscode", "--data-dir", "here")), "servers.tabwire.args.2"); !filepath.IsAbs(got) {
		t.Errorf("the folder is passed on as %q", got)
	}
	cliFails(t, s.CLI("mcp", "config", "emacs"), "claude-code, claude-desktop")
	cliFails(t, s.CLI("mcp", "config", "cursor", "--data-dir", "/${HOME}"), "variable")
	cliPrints(t, cliFails(t, s.CLI("mcp", "config", "cursor", "--url", "http://me:s3cret@127.0.0.1"), "no user").Stdout, "")
}
