package direct

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/tabwire/tabwire/local/internal/webrtc/binarypack"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	readHeaderTimeout = 10 * time.Second
	timeoutMax        = 24 * time.Hour
)

// These are the bodies sent over the socket. They match ShadowClaw's, with signalUrl added.
type (
	pingReply struct {
		OK        bool   `json:"ok"`
		PeerID    string `json:"peerId"`
		SignalURL string `json:"signalUrl"`
	}
	clientsReply struct {
		OK bool `json:"ok"`
		wire.ClientList
	}
	commandBody struct {
		TargetPeerID string          `json:"targetPeerId"`
		Action       string          `json:"action"`
		Args         json.RawMessage `json:"args"`
		TimeoutMs    int64           `json:"timeoutMs"`
	}
)

// Serve answers on the socket until ctx ends.
func (h *Hub) Serve(ctx context.Context, socket *Socket) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ping", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, pingReply{OK: true, PeerID: h.options.ID, SignalURL: h.options.SignalURL}, nil)
	})
	mux.HandleFunc("GET /clients", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, clientsReply{OK: true, ClientList: wire.ClientList{Clients: h.clients()}}, nil)
	})
	mux.HandleFunc("POST /command", func(w http.ResponseWriter, r *http.Request) {
		result, err := h.serveCommand(r.Context(), http.MaxBytesReader(w, r.Body, binarypack.MessageBytesMax))
		reply(w, result, err)
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: readHeaderTimeout}
	stopWatching := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stopWatching()
	if err := server.Serve(socket.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (h *Hub) serveCommand(ctx context.Context, body io.Reader) (wire.Result, error) {
	request, err := readCommand(body)
	if err != nil {
		return wire.Result{}, err
	}
	return h.command(ctx, wire.CommandRequest{
		ClientID: request.TargetPeerID, Action: request.Action, Args: request.Args, TimeoutMs: request.TimeoutMs,
	})
}

func readCommand(body io.Reader) (commandBody, error) {
	c := commandBody{Args: json.RawMessage("{}")}
	text, err := io.ReadAll(body)
	if err != nil {
		return c, fault.TooLarge.New("The command is cut short, or over %d MB", binarypack.MessageBytesMax>>20)
	}
	if err := wire.Decode(text, &c); err != nil {
		return c, fault.BadRequest.New("%v", err)
	}
	switch {
	case c.TargetPeerID == "" || c.Action == "":
		return c, fault.BadRequest.New("A command needs targetPeerId and action")
	case c.Action == wire.ActionTriggerBackup: // ShadowClaw's CLI puts the control token in its arguments.
		return c, fault.BadRequest.New("A backup needs a server, so it does not work through the listener")
	case c.TimeoutMs < 0 || c.TimeoutMs > timeoutMax.Milliseconds():
		return c, fault.BadRequest.New("timeoutMs must be from 0 to %d", timeoutMax.Milliseconds())
	}
	return c, nil
}

func reply(w http.ResponseWriter, body any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		problem, ok := errors.AsType[*fault.Error](err)
		if !ok {
			problem = fault.Internal.New("%v", err)
		}
		w.WriteHeader(problem.Status)
		body = problem
	}
	_, _ = w.Write(wire.Encode(body)) // The caller may have gone.
}
