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
	headerPatience = 10 * time.Second
	timeoutMax     = 24 * time.Hour
)

// The bodies on the socket are ShadowClaw's, with signalUrl added.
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
		reply(w, pingReply{true, h.options.ID, h.options.SignalURL}, nil)
	})
	mux.HandleFunc("GET /clients", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, clientsReply{true, wire.ClientList{Clients: h.clients()}}, nil)
	})
	mux.HandleFunc("POST /command", func(w http.ResponseWriter, r *http.Request) {
		result, err := h.serveCommand(r.Context(), http.MaxBytesReader(w, r.Body, binarypack.MessageBytesMax))
		reply(w, result, err)
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: headerPatience}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(socket.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (h *Hub) serveCommand(ctx context.Context, body io.Reader) (none wire.Result, err error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return none, fault.TooLarge.New("The command is cut short, or over %d MB", binarypack.MessageBytesMax>>20)
	}
	c := commandBody{Args: json.RawMessage("{}")}
	switch err := wire.Decode(text, &c); {
	case err != nil:
		return none, fault.BadRequest.New("%v", err)
	case c.TargetPeerID == "" || c.Action == "":
		return none, fault.BadRequest.New("A command needs targetPeerId and action")
	case c.Action == wire.ActionTriggerBackup: // ShadowClaw's CLI puts the control token in its arguments.
		return none, fault.BadRequest.New("A backup needs a server, so it does not work through the listener")
	case c.TimeoutMs < 0 || c.TimeoutMs > timeoutMax.Milliseconds():
		return none, fault.BadRequest.New("timeoutMs must be from 0 to %d", timeoutMax.Milliseconds())
	}
	return h.command(ctx, wire.CommandRequest{ClientID: c.TargetPeerID, Action: c.Action, Args: c.Args, TimeoutMs: c.TimeoutMs})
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
