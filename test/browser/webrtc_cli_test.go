package browser_test

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
	"github.com/tabwire/tabwire/test/rig/node"
)

// newServerlessStage has only signalling: no runner is started, and its user has a peer id.
func newServerlessStage(t *testing.T) *stage {
	t.Helper()
	node.Package(t, "peerjs")
	server := rig.NewRunner(t, rig.Options{DatabaseURL: "unused"})
	server.URL = fmt.Sprintf("http://127.0.0.1:%d", server.Port)
	rig.Spawn(t, server.CLICommand("serve", "--only", "signalling", "--port", strconv.Itoa(server.Port)))
	rig.Eventually(t, "signalling to start", func() bool {
		response, err := http.Get(server.URL + "/peerjs/id") //nolint:noctx // It is on loopback.
		return err == nil && response.Body.Close() == nil
	})
	s := stageFor(t, server)
	s.wantCLI([]string{"peer-id", "--set", "cli-me"})
	return s
}

func (s *stage) openServerless(webrtc rig.Object) *livePage {
	s.t.Helper()
	options := overWebRTC(webrtc)
	options["library"], options["url"] = s.site+"/copy/tabwire.js", s.URL
	return s.open(options)
}

func (s *stage) byWebRTC(args ...string) []string {
	return append(args, "--transport", "webrtc", "--url", s.URL)
}

func TestWebRTCLibraryAnswersACLIThatDials_long(t *testing.T) {
	t.Parallel()
	s := newServerlessStage(t)
	page := s.openServerless(rig.Object{"trusted": []string{"cli-*"}})
	page.Run(addRepeatTool)
	s.wantCLI(s.byWebRTC("tools", "--client", "notes"), "echo", "repeat")
	run := s.CLI(s.byWebRTC("call", "repeat", `{"n":2621440}`, "--client", "notes")...)
	if strings.Count(run.Stdout, "é") != 2621440 {
		t.Errorf("5 MB came back as %d bytes: %s", len(run.Stdout), run.Stderr)
	}
	page.Run(`void tab.registerTool({name: "long", execute: () => Array(200_000).fill(0)})`)
	run = s.CLI(s.byWebRTC("call", "long", "--client", "notes")...)
	if run.Code == 0 || !strings.Contains(run.Stderr, "PeerJS cannot pack") {
		t.Errorf("a result that cannot be packed gave %d: %s", run.Code, run.Stderr)
	}

	call := rig.Spawn(t, s.CLICommand(s.byWebRTC("call", "hold", `{"key":"k"}`, "--client", "notes")...))
	page.Wait(`runs.length === 1`)
	page.Close()
	if run := rig.Receive(t, "the call to end", call); run.Code == 0 || !strings.Contains(run.Stderr, "the peer") {
		t.Errorf("a call to a tab that closed gave %+v", run)
	}
}

func TestWebRTCLibraryAdmitsNobodyUnlessTold_long(t *testing.T) {
	t.Parallel()
	s := newServerlessStage(t)
	calls := map[*livePage]<-chan rig.Run{}
	for id, trusted := range map[string][]string{"none": {}, "others": {"cli", "cli-m", "me*"}} {
		page := s.openServerless(rig.Object{"id": id, "trusted": trusted})
		calls[page] = rig.Spawn(t,
			s.CLICommand(s.byWebRTC("call", "note", `{"key":"k"}`, "--client", id, "--peer-id", "cli-me-"+id)...))
	}
	for page, call := range calls {
		run := rig.Receive(t, "the call to end", call)
		if run.Code == 0 || !strings.Contains(run.Stderr, "may not trust") {
			t.Errorf("a call to %s gave %+v", page.id, run)
		}
		page.want(`runs`, `[]`)
	}
}

func TestWebRTCLibraryDialsAListener_long(t *testing.T) {
	t.Parallel()
	s := newServerlessStage(t)
	listen := s.CLICommand("webrtc", "listen", "--url", s.URL, "--trusted-peer", "notes")
	listening := rig.Spawn(t, listen)
	page := s.openServerless(rig.Object{"listener": "cli-me"}) // Its offer waits for the listener to join.
	awaitListed := func() {
		rig.Eventually(t, "the listener to have the tab", func() bool {
			return strings.Contains(s.CLI(s.byWebRTC("clients")...).Stdout, "notes")
		})
	}
	awaitListed()
	s.wantCLI(s.byWebRTC("call", "note", `{"key":"first"}`), "first")

	_ = listen.Process.Signal(os.Interrupt)
	rig.Receive(t, "the listener to stop", listening)
	page.Wait(`tab.state === "reconnecting"`)
	rig.Spawn(t, s.CLICommand(listen.Args[1:]...))
	page.Wait(`tab.state === "connected"`)
	awaitListed()
	s.wantCLI(s.byWebRTC("call", "note", `{"key":"second"}`), "second")
}
