// Package push serves Web Push, on ShadowClaw's routes: tabs subscribe, and tabs and callers send notifications.
package push

import (
	"net/http"
	"strconv"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

type function struct{ *bridge.Bridge }

// Handler serves the function's routes.
func Handler(b *bridge.Bridge) http.Handler {
	f := function{b}
	return b.API.Function(routes.Push, httpapi.Handlers{
		"GET /push/vapid-public-key":     httpapi.Replying(f.publicKey),
		"POST /push/subscribe":           saying(http.StatusCreated, "Subscribed", f.subscribe),
		"DELETE /push/subscribe":         saying(http.StatusOK, "Unsubscribed", f.unsubscribe),
		"GET /push/subscriptions":        httpapi.Replying(f.list),
		"GET /push/clients":              httpapi.Replying(f.clients),
		"DELETE /push/subscription/{id}": saying(http.StatusOK, "Deleted", f.delete),
		"POST /push/send":                saying(http.StatusOK, "Sent", f.send),
		"POST /push/broadcast":           httpapi.Replying(f.broadcast),
		"POST /push/command":             httpapi.Replying(f.command),
	})
}

// saying replies with a word of plain text, where ShadowClaw does.
func saying(status int, word string, do func(*httpapi.Exchange) error) httpapi.Handler {
	return func(x *httpapi.Exchange) error {
		err := do(x)
		if err == nil {
			x.Text(status, []byte(word))
		}
		return err
	}
}

func (f function) publicKey(x *httpapi.Exchange) (wire.PushKey, error) {
	key, err := f.Push.PublicKey(x.Context(), x.Who)
	return wire.PushKey{PublicKey: key}, err
}

func (f function) subscribe(x *httpapi.Exchange) error {
	var request wire.Subscribe
	if err := x.Decode(&request); err != nil {
		return err
	}
	return f.Push.Subscribe(x.Context(), x.Who, request)
}

func (f function) unsubscribe(x *httpapi.Exchange) error {
	var request wire.Unsubscribe
	if err := x.Decode(&request); err != nil {
		return err
	}
	return f.Push.Unsubscribe(x.Context(), x.Who, request.Endpoint)
}

func (f function) list(x *httpapi.Exchange) ([]wire.Subscription, error) {
	return f.Push.List(x.Context(), x.Who)
}

func (f function) clients(x *httpapi.Exchange) (wire.PushClientList, error) {
	return f.Push.Clients(x.Context(), x.Who)
}

func (f function) delete(x *httpapi.Exchange) error {
	id, err := strconv.ParseInt(x.ID(), 10, 64)
	if err != nil {
		return fault.BadRequest.New("Invalid subscription ID")
	}
	return f.Push.Delete(x.Context(), x.Who, id)
}

func (f function) send(x *httpapi.Exchange) error {
	var request wire.RawPush
	if err := x.Decode(&request); err != nil {
		return err
	}
	return f.Push.Send(x.Context(), x.Who, request.Endpoint, request.Payload)
}

func (f function) broadcast(x *httpapi.Exchange) (wire.PushReport, error) {
	var request wire.Notification
	if err := x.Decode(&request); err != nil {
		return wire.PushReport{}, err
	}
	x.Audit.Target = request.ClientID
	return f.Push.Notify(x.Context(), x.Who, request)
}

func (f function) command(x *httpapi.Exchange) (wire.PushReport, error) {
	var request wire.Announcement
	if err := x.Decode(&request); err != nil {
		return wire.PushReport{}, err
	}
	x.Audit.Command, x.Audit.Target = request.Action, request.ClientID
	return f.Push.Announce(x.Context(), x.Who, request.ClientID, request.Action)
}
