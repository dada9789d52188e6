// Package messages serves the route by which a tab sends to the server.
package messages

import (
	"net/http"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/base/wire"
)

type function struct{ *bridge.Bridge }

// Handler serves the function's route.
func Handler(b *bridge.Bridge) http.Handler {
	return b.API.Function(routes.Messages, httpapi.Handlers{"POST /api/control/messages": function{b}.receive})
}

func (f function) receive(x *httpapi.Exchange) error {
	var message wire.Message
	if err := x.Decode(&message); err != nil {
		return err
	}
	reply, err := f.Receive(x.Context(), x.Who, message)
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, wire.Receipt{Status: "received", Reply: reply})
}
