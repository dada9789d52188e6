// Package commands serves callers: sending a command to a tab, fetching or
// cancelling it, and listing the tools that there are to call.
package commands

import (
	"cmp"
	"net/http"
	"time"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/queue"
)

type function struct{ *bridge.Bridge }

// Handler serves the function's routes.
func Handler(b *bridge.Bridge) http.Handler {
	f := function{b}
	return b.API.Function(routes.Commands, httpapi.Handlers{
		"POST /api/control/command":         f.send,
		"GET /api/control/commands/{id}":    f.fetch,
		"DELETE /api/control/commands/{id}": f.cancel,
		"GET /api/control/tools":            httpapi.Replying(f.listTools),
	})
}

func (f function) send(x *httpapi.Exchange) error {
	call, waits, err := f.submit(x)
	if err != nil {
		return err
	}
	defer call.Close()
	x.Audit.CommandID = call.CommandID // A repeat has joined an earlier one.
	if call.Wake = f.Push.Wake(x.Context(), call); call.Wake != "" {
		x.Writer.Header().Set("Tabwire-Wake", string(call.Wake)) // The body of a blocking reply is the tab's own.
	}
	if !waits {
		x.Audit.Outcome = string(audit.Running)
		return x.JSON(http.StatusAccepted, call.Report())
	}
	if err := call.Wait(x.Context(), queue.Forever); err != nil {
		return err
	}
	if err := call.Err(); err != nil {
		return err
	}
	if call.State == wire.Failed {
		x.Audit.Outcome = string(audit.Failed)
	}
	return x.RawJSON(http.StatusOK, call.Result)
}

// submit is apart from the wait, so that the body's memory is free meanwhile.
func (f function) submit(x *httpapi.Exchange) (call *queue.Call, waits bool, err error) {
	defer x.ReleaseBody()
	request := queue.Request{Caller: x.Who.Key(), IdempotencyKey: x.Request.Header.Get("Idempotency-Key"), Audit: x.Audit}
	if err := x.Decode(&request.CommandRequest); err != nil {
		return nil, false, err
	}
	x.Audit.Command, x.Audit.Target = request.Action, request.ClientID
	if request.Action == wire.ActionInvokeTool {
		x.Audit.Command += " " + wire.ToolName(request.Args)
	}
	if err := x.Who.Require(access.ScopeOfAction(request.Action)); err != nil {
		return nil, false, err
	}
	call, err = f.Queue.Submit(x.Context(), request)
	return call, request.Waits(), err
}

func (f function) fetch(x *httpapi.Exchange) error {
	waitMs, err := x.Number("waitMs")
	if err != nil {
		return err
	}
	wait := time.Duration(waitMs) * time.Millisecond
	call, err := f.Queue.Join(x.Context(), x.Who.Key(), x.ID(), wait > 0)
	if err != nil {
		return err
	}
	defer call.Close()
	if wait > 0 {
		if err := call.Wait(x.Context(), wait); err != nil {
			return err
		}
	}
	return x.JSON(http.StatusOK, call.Report())
}

func (f function) cancel(x *httpapi.Exchange) error {
	call, err := f.Queue.Join(x.Context(), x.Who.Key(), x.ID(), false)
	if err != nil {
		return err
	}
	defer call.Close()
	if err := call.Cancel(x.Context()); err != nil {
		return err
	}
	return x.JSON(http.StatusOK, call.Report())
}

func (f function) listTools(x *httpapi.Exchange) (list wire.CatalogList, err error) {
	stored, badFlag := x.Flag("stored")
	clients, err := f.clientsAskedFor(x)
	switch err = cmp.Or(badFlag, err); {
	case err != nil:
	case stored:
		list.Clients, err = f.Catalogs.Stored(clients)
	default:
		list.Clients, err = f.Catalogs.List(x.Context(), clients)
	}
	return list, err
}

func (f function) clientsAskedFor(x *httpapi.Exchange) ([]wire.Client, error) {
	if id := x.Query("clientId"); id != "" {
		client, err := f.Registry.Get(x.Context(), id)
		return []wire.Client{client}, err
	}
	return f.Registry.Reachable()
}
