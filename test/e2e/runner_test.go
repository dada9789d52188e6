package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func containsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func awaitOutput(t *testing.T, s *rig.Server, text string) {
	t.Helper()
	rig.Eventually(t, "the server to print "+text, func() bool { return strings.Contains(s.Output(), text) })
}

func wantRefusalToStart(t *testing.T, s *rig.Server, causes ...string) rig.Run {
	t.Helper()
	run := rig.Receive(t, "the runner to exit", rig.Spawn(t, s.Command()))
	if run.Code != 1 || !containsAll(run.Stderr, causes...) {
		t.Errorf("the runner exited with %d and %q, want 1 and %q", run.Code, run.Stderr, causes)
	}
	return run
}

func privatePostgresAnswers(t *testing.T, dataDir string) func() bool {
	t.Helper()
	pidFile, err := os.ReadFile(filepath.Join(dataDir, "postgres", "postmaster.pid"))
	if err != nil {
		t.Fatal(err)
	}
	return func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+strings.Split(string(pidFile), "\n")[3])
		return err == nil && conn.Close() == nil
	}
}

func TestPrivatePostgresKeepsItsDataAndLeavesWithTheRunner(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{Private: true})
	token, device := s.Token, s.Device()
	tokenFile := filepath.Join(s.DataDir, "control-token.json")
	if !containsAll(s.Output(), s.URL+"/demo#pair=", "in "+tokenFile, "claude mcp add --transport http tabwire "+s.URL+"/mcp") {
		t.Errorf("the runner printed:\n%s", s.Output())
	}
	for _, secret := range []string{tokenFile, filepath.Join(s.DataDir, "master-key"), filepath.Join(s.Home, "shadow-claw", fmt.Sprintf("control-token-%d.json", s.Port))} {
		if info, err := os.Stat(secret); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: %v, %v", secret, info, err)
		}
	}

	second := rig.NewRunner(t, rig.Options{Private: true})
	second.DataDir = s.DataDir
	wantRefusalToStart(t, second, s.DataDir, "in use")

	s.Kill()
	s.Restart()
	device.Tab(rig.TabOptions{ID: "tab"})
	if s.Token != token {
		t.Error("the control token changed with a restart")
	}

	answers := privatePostgresAnswers(t, s.DataDir)
	if s.Stop(); answers() {
		t.Error("Postgres outlived a runner that stopped")
	}
	s.Restart()
	answers = privatePostgresAnswers(t, s.DataDir)
	s.Kill()
	rig.Eventually(t, "Postgres to leave after kill -9", func() bool { return !answers() })
	s.Restart()
}

func TestRefusalsToStartNameTheirCause(t *testing.T) {
	t.Parallel()
	running := rig.Runner(t, rig.Options{})
	with := func(env ...string) *rig.Server {
		return rig.NewRunner(t, rig.Options{DatabaseURL: running.DatabaseURL, Env: env})
	}
	wantRefusalToStart(t, with(fmt.Sprint("TABWIRE_PORT=", running.Port)), fmt.Sprint("port ", running.Port), "--port")
	wantRefusalToStart(t, with("TABWIRE_MASTER_KEY="+strings.Repeat("A", 43)+"="), "another master key", "TABWIRE_MASTER_KEY")
	wantRefusalToStart(t, with("TABWIRE_MASTER_KEY=short"), "TABWIRE_MASTER_KEY", "32 bytes")
	wantRefusalToStart(t, with("TABWIRE_TOKENLESS=maybe"), "TABWIRE_TOKENLESS", "maybe")
	wantRefusalToStart(t, with("TABWIRE_TLS_CERT=missing.pem", "TABWIRE_TLS_KEY=missing.key"), "missing.pem")
	for url, cause := range map[string]string{
		"postgres://me:hunter2@[bad":                                         "TABWIRE_DATABASE_URL",
		fmt.Sprintf("postgres://me:hunter2@127.0.0.1:%d/x", rig.FreePort(t)): "connect to the database",
	} {
		if run := wantRefusalToStart(t, with("TABWIRE_DATABASE_URL="+url), cause); strings.Contains(run.Stderr, "hunter2") {
			t.Errorf("the runner printed the database's password: %s", run.Stderr)
		}
	}
}

func TestSeveralRunnersStartAndMigrateAtOnce(t *testing.T) {
	t.Parallel()
	// They share a data folder, and so the master key that one of them generates.
	options := rig.Options{Env: []string{"TABWIRE_MASTER_KEY="}}
	runners := []*rig.Server{rig.NewRunner(t, options)}
	for options.DatabaseURL = runners[0].DatabaseURL; len(runners) < 4; {
		runners = append(runners, rig.NewRunner(t, options))
	}
	for _, s := range runners {
		s.DataDir = runners[0].DataDir
		s.Launch()
	}
	for _, s := range runners {
		s.AwaitStart()
		runners[0].Admin().At(s.URL).Get("/api/control/clients").Want(200)
	}
}

func TestInterruptLetsCallsInFlightFinish(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{})
	admin := s.Admin()
	tab := admin.Tab(rig.TabOptions{ID: "tab"})
	reply := admin.Begin(commandTo("tab"))
	command := tab.Next()

	s.Signal(os.Interrupt)
	rig.Eventually(t, "new commands to be refused", func() bool { return admin.Command(commandTo("nobody")).Status == 503 })
	tab.Answer(command, "in time").Want(200)
	awaitReply(t, reply).Want(200, "in time")
	if code := s.AwaitExit(); code != 0 {
		t.Errorf("the runner exited with %d", code)
	}
}

func TestCallThatOutlastsTheDrainIsKept(t *testing.T) {
	t.Parallel()
	s := rig.Runner(t, rig.Options{})
	keyed, body := s.Admin().With("Idempotency-Key", "k"), commandTo("tab", "timeoutMs", 600_000)
	tab := s.Admin().Tab(rig.TabOptions{ID: "tab"})
	reply := keyed.Begin(body)
	command := tab.Next()

	s.Stop()
	awaitReply(t, reply).Want(500, `"error":"Control plane closed"`, command.CommandID)
	s.Restart()
	tab.Answer(command, "after the restart").Want(200)
	keyed.Command(body).Want(200, "after the restart")
}

func TestShadowClawsFlags(t *testing.T) {
	t.Parallel()
	port, cache := rig.FreePort(t), t.TempDir()
	s := rig.Runner(t, rig.Options{Args: []string{
		fmt.Sprint(port), "--ip", "localhost", "--control-token", "from-a-flag", "--cache-dir", cache,
		"--cors-allow-origin", "https://a.example,https://b.example", "--cors-allow-origin", "https://c.example",
	}})
	if want := fmt.Sprint("http://localhost:", port); s.URL != want || s.Token != "from-a-flag" {
		t.Errorf("the runner is at %s with token %s", s.URL, s.Token)
	}
	for _, origin := range []string{"https://b.example", "https://c.example"} {
		s.Admin().With("Origin", origin).Get("/api/control/clients").Want(200)
	}
	if file, err := os.ReadFile(filepath.Join(cache, "control-token.json")); rig.Pick(string(file), "token") != s.Token {
		t.Errorf("the cache folder has %s, %v", file, err)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	donor := httptest.NewUnstartedServer(nil) // For its certificate, and a client that trusts it.
	donor.EnableHTTP2 = true
	donor.StartTLS()
	defer donor.Close()
	cert, key := writeCertificate(t, donor.TLS.Certificates[0])

	s := rig.Runner(t, rig.Options{Args: []string{"--cert", cert, "--key", key}})
	response, err := donor.Client().Get(s.URL + "/api/control/clients?token=" + s.Token)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if !strings.HasPrefix(s.DemoURL, "https://") || response.StatusCode != 200 || response.ProtoMajor != 2 {
		t.Errorf("%s answered %s %s", s.DemoURL, response.Proto, response.Status)
	}
}

func writeCertificate(t *testing.T, certificate tls.Certificate) (certPath, keyPath string) {
	t.Helper()
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "tls.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	return write("CERTIFICATE", certificate.Certificate[0]), write("PRIVATE KEY", key)
}
