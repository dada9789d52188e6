//go:build slow && unix

package deploy_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

// certificate writes cert.pem and key.pem, and returns a client that trusts them.
func certificate(t *testing.T, dir string) *http.Client {
	t.Helper()
	donor := httptest.NewUnstartedServer(nil)
	donor.EnableHTTP2 = true
	donor.StartTLS()
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "cert.pem"), pem.EncodeToMemory(&pem.Block{
		Type: "CERTIFICATE", Bytes: donor.Certificate().Raw,
	}))
	write(t, filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	return donor.Client()
}

// startNginx runs the example with its addresses and paths moved to loopback and
// dir. It adds a plain port, since the rig's tabs trust no test certificate.
func startNginx(
	t *testing.T, dir string, runnerPort, securePort int, buffering string,
) (plain, secure string, stop func()) {
	t.Helper()
	plain, secure = fmt.Sprint("127.0.0.1:", rig.FreePort(t)), fmt.Sprint("127.0.0.1:", securePort)
	example := read(t, root+"/infra/nginx.conf")
	for from, to := range map[string]string{
		"listen 443":          "listen " + plain + "; listen " + secure,
		"127.0.0.1:8888":      fmt.Sprint("127.0.0.1:", runnerPort),
		"/etc/ssl/tabwire/":   dir + "/",
		"proxy_buffering off": "proxy_buffering " + buffering,
		"/var/log/nginx/":     dir + "/",
	} {
		if !strings.Contains(example, from) {
			t.Fatalf("the example no longer has %q", from)
		}
		example = strings.ReplaceAll(example, from, to)
	}
	// The runner's X-Accel-Buffering header would hide a fault in the example.
	example += "proxy_ignore_headers X-Accel-Buffering;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		example += fmt.Sprintf("%s_temp_path %s/%s;\n", kind, dir, kind)
	}
	config := filepath.Join(dir, "nginx.conf")
	write(t, config,
		[]byte("daemon off; master_process off; pid nginx.pid; events {}\nhttp {\naccess_log off;\n"+example+"}\n"))
	_, stop = background(t, command("nginx", "-p", dir, "-e", "stderr", "-c", config), func(string) bool {
		conn, err := net.Dial("tcp", plain)
		return err == nil && conn.Close() == nil
	})
	return "http://" + plain, "https://" + secure, stop
}

func TestNginxExample(t *testing.T) {
	t.Parallel()
	need(t, "nginx", "apt-get install nginx, and put /usr/sbin on PATH")
	server := rig.Runner(t, rig.Options{
		Env: []string{"TABWIRE_PUBLIC_URL=https://tabs.example.com", "TABWIRE_TOKENLESS=off"},
	})
	dir := t.TempDir()
	trusting := certificate(t, dir)
	plain, secure, stop := startNginx(t, dir, server.Port, rig.FreePort(t), "off")
	admin := server.Admin().At(plain).With("Host", "tabs.example.com")

	// A stream stays open, so a small command arrives only if nothing holds it back.
	// The large one is past nginx's own limit of 1 MB.
	for id, webSocket := range map[string]bool{"stream": false, "socket": true} {
		server.Device().At(plain).Tab(rig.TabOptions{ID: id, WebSocket: webSocket, Handle: rig.Echo})
		for _, text := range []string{"small", strings.Repeat("large", 400_000)} {
			admin.Command(rig.Object{"clientId": id, "action": "echo", "args": rig.Object{"text": text}}).
				Want(200, text)
		}
	}
	admin.With("Host", "stranger.example").Get("/api/control/clients").Want(403, "stranger.example")

	response, err := trusting.Get(secure + "/api/control/clients?token=" + server.Token)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	if response.StatusCode != http.StatusOK || response.ProtoMajor != 2 {
		t.Errorf("over TLS: %s %s", response.Proto, response.Status)
	}
	rig.Eventually(t, "the request to be logged", func() bool {
		return strings.Contains(read(t, dir+"/tabwire.log"), "GET /api/control/clients 200")
	})
	stop()
	if strings.Contains(read(t, dir+"/tabwire.log")+read(t, dir+"/tabwire-error.log"), server.Token) {
		t.Error("nginx logged the token")
	}
}

func TestDoctorBehindNginx(t *testing.T) {
	t.Parallel()
	need(t, "nginx", "apt-get install nginx, and put /usr/sbin on PATH")
	port, dir := rig.FreePort(t), t.TempDir()
	public := fmt.Sprint("https://127.0.0.1:", port)
	env := []string{"TABWIRE_PUBLIC_URL=" + public, "TABWIRE_TOKENLESS=local"}
	server := rig.Runner(t, rig.Options{Process: true, Env: env})
	certificate(t, dir)
	examine := func() rig.Checkup {
		return server.Doctor("--url", public, "--insecure", "--origin", "http://localhost:3000").
			Want("admission", "warning", "pending")
	}

	_, _, stop := startNginx(t, dir, server.Port, port, "off")
	examine().RestAre("ok")
	server.Doctor("--url", public).Want("server", "failed", "certificate")
	stop()

	startNginx(t, dir, server.Port, port, "on")
	examine().Want("stream", "failed", "buffers", "proxy_buffering off").RestAre("ok")
	server.Kill()
	server.Doctor("--url", public, "--insecure").Want("server", "failed", "502", "the server behind it")
}
