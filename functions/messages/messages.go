// Package messages serves the route by which a tab sends to the server.
package messages

import (
	"net/http"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/streams"
)

// Deps is the services that the function needs.
type Deps struct {
	API   *httpapi.API
	Inbox *streams.Inbox
}

// Handler serves the function's route.
func Handler(d Deps) http.Handler {
	return d.API.Function(routes.Messages, httpapi.Handlers{routes.SendMessage: httpapi.Taking(d.receive)})
}

func (d Deps) receive(x *httpapi.Exchange, message wire.Message) (wire.Receipt, error) {
	reply, err := d.Inbox.Receive(x.Context(), x.Who, message)
	return wire.Receipt{Status: "received", Reply: reply}, err
}
