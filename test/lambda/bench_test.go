//go:build slow

package lambda_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tabwire/tabwire/test/internal/lambdadouble"
	"github.com/tabwire/tabwire/test/rig"
)

// BenchmarkLambdaColdStart reports each release binary's size, and the time of
// a request that has to start its process. docs/performance.md has the figures.
func BenchmarkLambdaColdStart(b *testing.B) {
	dir := b.TempDir()
	s := rig.Lambda(b, rig.Options{Production: true, Bootstrap: func(name string) string {
		if err := lambdadouble.Build(b.Context(), name, filepath.Join(dir, name)); err != nil {
			b.Fatal(err)
		}
		return filepath.Join(dir, name)
	}})
	admin := s.Admin()
	s.BindPersona("p", rig.Binding("tabs"))
	cloudFormation := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer cloudFormation.Close()
	firstRequests := map[string]func() error{
		"admin": func() error { return wantOK(admin.Get("/api/control/clients")) },
		"register": func() error {
			return wantOK(admin.Post("/api/control/register", rig.Object{"clientId": "other"}))
		},
		"messages": func() error {
			return wantOK(admin.Message("client:register", rig.Object{"clientId": "other"}))
		},
		"commands":     func() error { return wantOK(admin.Get("/api/control/tools")) },
		"mcp":          func() error { return wantOK(admin.RPC("tools/list", nil)) },
		"authorizer":   func() error { s.As(nil).RPC("tools/list", nil).Want(401); return nil },
		"oauth":        func() error { return wantOK(admin.Get("/oauth/jwks.json")) },
		"web":          func() error { return wantOK(admin.Get("/tabwire.js")) },
		"events":       func() error { return firstEvent(s) },
		"catalog":      func() error { return wantOK(admin.Get("/api/mcp/servers")) },
		"launchconfig": func() error { return wantOK(s.LaunchConfig("one", "p")) },
		"teardown":     func() error { return wantOK(admin.Get("/api/mcp/sessions")) },
		"relay":        func() error { s.As(nil).Get("/relay/none").Want(401); return nil },
		"backups":      func() error { return wantOK(admin.Get("/api/backup/list")) },
		"push":         func() error { return wantOK(admin.Get("/push/clients")) },
		"sweep":        func() error { _, err := s.Stack.Invoke("sweep", lambdadouble.ScheduledEvent); return err },
		"migrate": func() error {
			_, err := s.Stack.Invoke("migrate",
				[]byte(`{"RequestType":"Update","ResponseURL":"`+cloudFormation.URL+`"}`))
			return err
		},
	}
	names, err := lambdadouble.Functions(filepath.Join(rig.Root(b), "template.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	for _, name := range names {
		b.Run(name, func(b *testing.B) {
			binary, err := os.Stat(filepath.Join(dir, name))
			if err != nil || firstRequests[name] == nil {
				b.Fatalf("it needs a binary and a first request: %v", err)
			}
			var times []time.Duration
			for b.Loop() {
				// Ends the last round's stream.
				admin.Message("client:unregister", rig.Object{"clientId": "tab"}).Want(200)
				awaitInvocations(b, s, name, 0)
				s.Stack.Retire(name)
				start := time.Now()
				if err := firstRequests[name](); err != nil {
					b.Fatal(err)
				}
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op") // It would count the waits between rounds.
			b.ReportMetric(float64(binary.Size())/1e6, "MB")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)-1].Seconds()*1000, "slowest-ms")
		})
	}
}

func wantOK(reply rig.Reply) error {
	if reply.Status != http.StatusOK {
		return fmt.Errorf("status %d: %s", reply.Status, reply.Body)
	}
	return nil
}

// firstEvent returns when a new stream has begun to say that it is ready.
func firstEvent(s *rig.Server) error {
	response, err := http.Get(s.URL + "/api/control/events?clientId=tab&token=" + s.Token)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	line, _ := bufio.NewReader(response.Body).ReadString('\n')
	if line != "event: ready\n" {
		return fmt.Errorf("the stream began with %q", line)
	}
	return nil
}
