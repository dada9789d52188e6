package browser_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/internal/browser"
	"github.com/tabwire/tabwire/test/rig"
	"github.com/tabwire/tabwire/test/rig/node"
)

// directStage is a signalling server with no database, and a user whose CLI has the id "cli-test".
type directStage struct {
	t                 *testing.T
	port, home, cache string
	env               []string
	server            *background
}

func newDirectStage(t *testing.T) *directStage {
	t.Helper()
	rig.FirstPassOnly(t)
	s := &directStage{t: t, port: strconv.Itoa(rig.FreePort(t)), home: t.TempDir()}
	s.cache = filepath.Join(s.home, "cache")
	s.startSignalling()
	rig.WantSuccess(t, s.cli("peer-id", "--set", "cli-test"))
	return s
}

func (s *directStage) startSignalling() {
	s.server = s.keep("signalling is running", "serve", "--only", "signalling")
}

func (s *directStage) command(args ...string) *exec.Cmd {
	command := exec.Command(rig.Binary(s.t, "local/tabwire"), args...)
	command.Dir = s.home
	command.Env = []string{
		"HOME=" + s.home, "TABWIRE_PORT=" + s.port, "TABWIRE_CACHE_DIR=" + s.cache, "GORACE=atexit_sleep_ms=0",
	}
	command.Env = append(command.Env, s.env...)
	return command
}

func (s *directStage) cli(args ...string) rig.Run {
	s.t.Helper()
	return rig.Receive(s.t, "the CLI to exit", rig.Spawn(s.t, s.command(args...)))
}

func withWebRTC(args ...string) []string { return append(args, "--transport", "webrtc") }

func (s *directStage) webrtc(args ...string) rig.Run {
	s.t.Helper()
	return s.cli(withWebRTC(args...)...)
}

// background is a run of the CLI that lasts.
type background struct {
	*exec.Cmd
	t      *testing.T
	output string
}

// keep starts the CLI, and waits until it prints ready.
func (s *directStage) keep(ready string, args ...string) *background {
	s.t.Helper()
	b := &background{s.command(args...), s.t, filepath.Join(s.t.TempDir(), "output")}
	file, err := os.Create(b.output)
	if err != nil {
		s.t.Fatal(err)
	}
	defer file.Close()
	b.Stdout, b.Stderr = file, file
	if err := b.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		b.kill()
		if s.t.Failed() {
			s.t.Logf("output of %v:\n%s", args, rig.FileText(s.t, b.output))
		}
	})
	b.prints(ready)
	return b
}

func (s *directStage) listen(args ...string) *background {
	s.t.Helper()
	return s.keep("Listening as", append([]string{"webrtc", "listen"}, args...)...)
}

func (b *background) prints(text string) {
	b.t.Helper()
	rig.Eventually(b.t, "the output "+text, func() bool { return strings.Contains(rig.FileText(b.t, b.output), text) })
}

func (b *background) kill() {
	_ = b.Process.Kill()
	_ = b.Wait()
}

// stockTab opens a page with the real PeerJS, which trusts "cli-test".
func (s *directStage) stockTab(id string) *browser.Page {
	s.t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/", siteHandler())
	mux.Handle("/peerjs/", http.StripPrefix("/peerjs", http.FileServer(http.Dir(node.Package(s.t, "peerjs")))))
	page := browser.New(s.t).
		Open(fmt.Sprintf("%s/stock-peer.html?id=%s&port=%s&trusted=cli-test", serveSite(s.t, mux), id, s.port))
	page.Wait(`window.seen?.joined`)
	return page
}

// askSocket sends the listener a request, as another program would, and returns the status and the body.
func (s *directStage) askSocket(method, path, body string) string {
	s.t.Helper()
	conn, err := net.Dial("unix", filepath.Join(s.cache, "webrtc-ipc.sock"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", method,
		path, len(body), body)
	reply, err := io.ReadAll(conn)
	if err != nil {
		s.t.Fatal(err)
	}
	_, content, _ := strings.Cut(string(reply), "\r\n\r\n")
	return strings.Fields(string(reply))[1] + " " + content
}
