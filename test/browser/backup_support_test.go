package browser_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tabwire/tabwire/test/internal/browser"
	"github.com/tabwire/tabwire/test/rig"
)

// fileSums is each file's SHA-256, and "folder" for each folder, by path.
type fileSums = map[string]string

func sumOfText(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (p *livePage) writeFiles(tree rig.Object) {
	p.Run(`import("/files.js").then((f) => f.write(%s))`, tree)
}

func (p *livePage) files() fileSums {
	return browser.Eval[fileSums](p.Page, `import("/files.js").then((f) => f.sums())`)
}

func filesOnDisk(t *testing.T, folder string) fileSums {
	t.Helper()
	sums, disk := fileSums{}, os.DirFS(folder)
	err := fs.WalkDir(disk, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		if entry.IsDir() {
			sums[path] = "folder"
			return nil
		}
		content, err := fs.ReadFile(disk, path)
		sums[path] = sumOfText(string(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return sums
}

func wantFiles(t *testing.T, got, want fileSums) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("the files differ (-want +got):\n%s", diff)
	}
}

// openWithBackups opens a paired page that has opted in.
func (s *stage) openWithBackups(url string) *livePage {
	s.t.Helper()
	return s.open(rig.Object{"pairingCode": s.pairingCode(), "backups": true, "url": url})
}

// inAnotherBrowser is the same server and site, with storage that is empty.
func (s *stage) inAnotherBrowser() *stage {
	other := *s
	other.profile = browser.New(s.t)
	return &other
}

// backUp triggers a backup with the CLI, and returns its id.
func (p *livePage) backUp() string {
	p.s.t.Helper()
	run := p.s.CLI("backup", "--client", p.id, "--json")
	if run.Code != 0 {
		p.s.t.Fatalf("the backup failed: %+v", run)
	}
	return rig.Pick(run.Stdout, "data.backupId")
}

// gatedProxy is a proxy that holds each request whose path has a given end, until the test lets it go.
type gatedProxy struct {
	t       *testing.T
	url     string
	waiting chan chan<- http.HandlerFunc
}

func (s *stage) gatedProxy(pathEnd string) gatedProxy {
	gate := gatedProxy{t: s.t, waiting: make(chan chan<- http.HandlerFunc)}
	gate.url = s.behind(func(w http.ResponseWriter, r *http.Request, runner http.Handler) {
		if r.Method != http.MethodOptions && strings.HasSuffix(r.URL.Path, pathEnd) {
			turn := make(chan http.HandlerFunc, 1)
			select {
			case gate.waiting <- turn:
				if instead := <-turn; instead != nil {
					w.Header().Set("Access-Control-Allow-Origin", "*")
					instead(w, r)
					return
				}
			case <-s.t.Context().Done():
				return
			}
		}
		runner.ServeHTTP(w, r)
	})
	return gate
}

// next waits for a request. Send it a handler, or nil to let it through.
func (g gatedProxy) next() chan<- http.HandlerFunc {
	g.t.Helper()
	turn := rig.Receive(g.t, "a request at the proxy", g.waiting)
	g.t.Cleanup(func() { close(turn) })
	return turn
}
