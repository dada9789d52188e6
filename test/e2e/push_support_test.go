package e2e

import (
	"bytes"
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tabwire/tabwire/functions/commands"
	"github.com/tabwire/tabwire/functions/mcp"
	"github.com/tabwire/tabwire/functions/push"
	"github.com/tabwire/tabwire/functions/register"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/outbound"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/test/internal/node"
	"github.com/tabwire/tabwire/test/rig"
)

// pushOrigin is a name that only the injected dialler can find.
const pushOrigin = "https://push.test"

var base64url = base64.RawURLEncoding.EncodeToString

// inbox is a browser's subscription, and what the push service has for it.
type inbox struct {
	endpoint string
	key      *ecdh.PrivateKey
	auth     string
	status   atomic.Int64 // of the push service's reply; 0 never replies
	pushes   chan receivedPush
}

type receivedPush struct {
	header http.Header
	body   []byte
}

func newInbox() *inbox {
	key, _ := ecdh.P256().GenerateKey(rand.Reader)
	in := &inbox{endpoint: pushOrigin + "/" + rand.Text(), key: key, auth: base64url([]byte(rand.Text()[:16])), pushes: make(chan receivedPush, 100)}
	in.status.Store(http.StatusCreated)
	return in
}

// subscription is the body of POST /push/subscribe.
func (in *inbox) subscription(clientID string) rig.Object {
	return rig.Object{
		"endpoint": in.endpoint, "expirationTime": nil, "clientId": clientID,
		"keys": rig.Object{"p256dh": base64url(in.key.PublicKey().Bytes()), "auth": in.auth},
	}
}

// pushRig is a server, a push service on loopback, and a second instance whose dialler leads there.
// Whatever sends a push must go to that instance.
type pushRig struct {
	*rig.Server
	t       *testing.T
	sender  string // the second instance's URL
	caller  rig.Client
	inboxes sync.Map // by endpoint
}

func newPushRig(t *testing.T, s *rig.Server) *pushRig {
	t.Helper()
	node.Package(t, "http_ece")
	p := &pushRig{Server: s, t: t}
	service := httptest.NewTLSServer(http.HandlerFunc(p.servePush))
	t.Cleanup(service.Close)
	transport := service.Client().Transport.(*http.Transport)
	transport.TLSClientConfig.ServerName = "127.0.0.1"
	transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", service.Listener.Addr().String())
	}

	mux := http.NewServeMux()
	server := httptest.NewUnstartedServer(mux)
	b := p.openInstance(server.Listener.Addr().(*net.TCPAddr).Port)
	b.Push.Outbound = outbound.Through(transport)
	mux.Handle("/push/", push.Handler(b))
	mux.Handle("/mcp", mcp.Handler(b))
	mux.Handle("/api/control/", commands.Handler(b))
	mux.Handle("/api/control/clients", register.Handler(b))
	server.Start()
	t.Cleanup(server.Close)
	p.sender, p.caller = server.URL, s.Admin().At(server.URL)
	return p
}

func (p *pushRig) openInstance(port int) *bridge.Bridge {
	t := p.t
	settings, err := config.Load(config.Runner, map[string]string{
		"TABWIRE_PORT": strconv.Itoa(port), "TABWIRE_PUBLIC_URL": p.URL, "TABWIRE_TOKENLESS": "local", "TABWIRE_DATA_DIR": t.TempDir(),
		"TABWIRE_MASTER_KEY": p.MasterKey(), "TABWIRE_CONTROL_TOKEN": p.Token,
	})
	if err != nil {
		t.Fatal(err)
	}
	db, err := postgres.Open(t.Context(), postgres.Options{URL: postgres.Fixed(p.DatabaseURL), MaxConns: 4})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	var log bytes.Buffer
	b, err := bridge.Open(t.Context(), db, settings, slog.New(slog.NewTextHandler(io.MultiWriter(t.Output(), &log), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		b.Audit.Flush()
		for endpoint := range p.inboxes.Range {
			if bytes.Contains(log.Bytes(), []byte(endpoint.(string))) {
				t.Error("an endpoint was logged")
			}
		}
	})
	return b
}

func (p *pushRig) servePush(w http.ResponseWriter, r *http.Request) {
	found, ok := p.inboxes.Load("https://" + r.Host + r.URL.Path)
	if !ok {
		p.t.Errorf("a push went to %s", r.URL)
		return
	}
	in := found.(*inbox)
	body, _ := io.ReadAll(r.Body)
	in.pushes <- receivedPush{r.Header, body}
	if status := in.status.Load(); status != 0 {
		w.Header().Set("Location", pushOrigin+"/elsewhere")
		w.WriteHeader(int(status))
		return
	}
	<-r.Context().Done()
	panic(http.ErrAbortHandler) // Returning would send a 200, which could still reach the sender.
}

func (p *pushRig) inbox() *inbox {
	in := newInbox()
	p.inboxes.Store(in.endpoint, in)
	return in
}

func (p *pushRig) subscribe(tab rig.Client, clientID string) *inbox {
	p.t.Helper()
	in := p.inbox()
	tab.Post("/push/subscribe", in.subscription(clientID)).Want(201)
	return in
}

// count takes the pushes that have come. A request's pushes have all come by the time of its reply.
func (p *pushRig) count(in *inbox, want int) (last receivedPush) {
	p.t.Helper()
	if len(in.pushes) != want {
		p.t.Fatalf("the push service has %d pushes, want %d", len(in.pushes), want)
	}
	for range want {
		last = <-in.pushes
	}
	return last
}

// read verifies and decrypts the one push that has come, with the key that the first instance publishes.
func (p *pushRig) read(in *inbox) (payload string, header http.Header) {
	p.t.Helper()
	got := p.count(in, 1)
	input, _ := json.Marshal(rig.Object{
		"authorization": got.header.Get("Authorization"), "audience": pushOrigin, "body": base64url(got.body),
		"publicKey":  p.Admin().Get("/push/vapid-public-key").Want(200).Get("publicKey"),
		"privateKey": base64url(in.key.Bytes()), "auth": in.auth,
	})
	reader := exec.Command(node.Find(p.t, 20), "testdata/push-reader.mjs")
	reader.Stdin = bytes.NewReader(input)
	run := rig.Receive(p.t, "the push to be read", rig.Spawn(p.t, reader))
	if run.Code != 0 || got.header.Get("Content-Encoding") != "aes128gcm" || len(got.body) > 4096 {
		p.t.Fatalf("a bad push of %d bytes: %s", len(got.body), run.Stderr)
	}
	return run.Stdout, got.header
}

func (p *pushRig) want(in *inbox, payload string) {
	p.t.Helper()
	if got, _ := p.read(in); got != payload {
		p.t.Errorf("the push says %s, want %s", got, payload)
	}
}

// cli runs the CLI against the instance that can send.
func (p *pushRig) cli(args ...string) rig.Run {
	p.t.Helper()
	command := p.CLICommand(args...)
	command.Env = append(command.Env, "TABWIRE_URL="+p.sender, "TABWIRE_CONTROL_TOKEN="+p.Token)
	return rig.Receive(p.t, "the CLI to exit", rig.Spawn(p.t, command))
}

// closedTab leaves an offline client with a stored catalog.
func closedTab(s *rig.Server, device rig.Client, id string, tools ...rig.Object) {
	tab := device.Tab(toolTab(id, tools...))
	tab.Send("client:unregister", rig.Object{"clientId": id, "loadId": tab.LoadID}).Want(200)
	tab.Close()
	s.Admin().AwaitState(id, "offline")
}
