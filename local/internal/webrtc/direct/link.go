package direct

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/tabwire/tabwire/local/internal/webrtc/peer"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/tools"
)

const (
	pingPatience = time.Second
	// listenerGrace is how long past a command's timeout the listener may take to say so.
	listenerGrace = 2 * time.Second
	// surveyPatience is how long a list of every tab's tools waits for a silent one.
	surveyPatience = 3 * time.Second
)

// Link is the way to the tabs for one run of the CLI. It is safe for concurrent use.
type Link struct {
	// Folder is where a listener's socket would be.
	Folder string
	// PeerID and SignalURL, if the user chose them, rule out a listener that has others.
	PeerID, SignalURL string
	// Options is called only when a command finds no listener.
	Options func(context.Context) (peer.Options, error)
	Limits  config.Limits

	mu  sync.Mutex // guards hub
	hub *Hub
}

// Close leaves the signalling server, if the link joined it.
func (l *Link) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.hub != nil {
		_ = l.hub.Close()
	}
}

// own returns the link's own hub. It is nil if a listener serves instead, or if there is none and join is false.
func (l *Link) own(ctx context.Context, join bool) (hub *Hub, listener bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.hub != nil {
		return l.hub, false, nil
	}
	if listener = l.hasListener(ctx); listener || !join {
		return nil, listener, nil
	}
	options, err := l.Options(ctx)
	if err == nil {
		l.hub, err = Join(ctx, options)
	}
	return l.hub, false, err
}

func (l *Link) hasListener(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, pingPatience)
	defer cancel()
	var ping pingReply
	agrees := func(ours, theirs string) bool { return ours == "" || theirs == "" || ours == theirs }
	return l.askListener(ctx, http.MethodGet, "/ping", nil, &ping) == nil && agrees(l.PeerID, ping.PeerID) && agrees(l.SignalURL, ping.SignalURL)
}

// Clients lists the connected tabs. None is ever offline, so asking for all changes nothing.
func (l *Link) Clients(ctx context.Context, _ bool) ([]wire.Client, error) {
	hub, listener, err := l.own(ctx, false)
	if hub != nil {
		return hub.clients(), nil
	}
	var list clientsReply
	if listener {
		ctx, cancel := context.WithTimeout(ctx, listenerGrace)
		defer cancel()
		err = l.askListener(ctx, http.MethodGet, "/clients", nil, &list)
	}
	for i := range list.Clients {
		list.Clients[i].State = wire.Connected // ShadowClaw's listener does not say.
	}
	return list.Clients, err
}

// Command sends a command to the peer that r.ClientID names, and returns its answer.
func (l *Link) Command(ctx context.Context, r wire.CommandRequest) (result wire.Result, err error) {
	hub, _, err := l.own(ctx, true)
	switch {
	case err != nil:
	case hub != nil:
		result, err = hub.command(ctx, r)
	default:
		ctx, cancel := context.WithTimeout(ctx, time.Duration(r.TimeoutMs)*time.Millisecond+listenerGrace)
		defer cancel()
		err = l.askListener(ctx, http.MethodPost, "/command", wire.Encode(commandBody{r.ClientID, r.Action, r.Args, r.TimeoutMs}), &result)
		if _, answered := errors.AsType[*fault.Error](err); err != nil && !answered {
			err = fault.Unknown.New("%v. The command may have run.", err)
		}
	}
	if !result.Success && result.Error == "" { // A ShadowClaw tab may give its reason in the data.
		var data struct{ Error string }
		_ = json.Unmarshal(result.Data, &data)
		result.Error = data.Error
	}
	return result, err
}

// Catalogs asks one peer for its tools or, with no id, each connected one. Of those, one that fails has none.
func (l *Link) Catalogs(ctx context.Context, peerID string) ([]wire.Catalog, error) {
	if peerID != "" {
		catalog, err := l.catalog(ctx, peerID, wire.CommandTimeout)
		return []wire.Catalog{catalog}, err
	}
	clients, err := l.Clients(ctx, false)
	catalogs := make([]wire.Catalog, len(clients))
	var asking sync.WaitGroup
	for i, client := range clients {
		asking.Go(func() { catalogs[i], _ = l.catalog(ctx, client.ClientID, surveyPatience) })
	}
	asking.Wait()
	return catalogs, err
}

func (l *Link) catalog(ctx context.Context, peerID string, timeout time.Duration) (wire.Catalog, error) {
	result, err := l.Command(ctx, wire.CommandRequest{
		ClientID: peerID, Action: wire.ActionListTools, Args: json.RawMessage("{}"), TimeoutMs: timeout.Milliseconds(),
	})
	if err == nil && !result.Success {
		err = fmt.Errorf("the tab did not list its tools: %s", cmp.Or(result.Error, "it gave no reason"))
	}
	return wire.Catalog{ClientID: peerID, Tools: tools.Listed(l.Limits, result)}, err
}

func (l *Link) askListener(ctx context.Context, method, path string, body []byte, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://localhost"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dialSocket(ctx, l.Folder) },
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("ask the listener: %w", err)
	}
	defer response.Body.Close()
	problem := new(fault.Error)
	if response.StatusCode != http.StatusOK {
		into = problem
	}
	if err := json.NewDecoder(response.Body).Decode(into); err != nil {
		return fmt.Errorf("read the listener's answer: %w", err)
	}
	if response.StatusCode != http.StatusOK {
		return problem
	}
	return nil
}
