// Package events serves the stream of server-sent events that carries commands to a tab.
package events

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/streams"
)

type function struct{ *bridge.Bridge }

// Handler serves the function's route.
func Handler(b *bridge.Bridge) http.Handler {
	return b.API.Function(routes.Events, httpapi.Handlers{"GET /api/control/events": function{b}.events})
}

func (f function) events(x *httpapi.Exchange) error {
	clientID := strings.TrimSpace(cmp.Or(x.Query("clientId"), x.Request.Header.Get("X-Client-Id")))
	if clientID == "" {
		f.anonymous(x)
		return nil
	}
	if err := x.Who.Require(access.ScopeClient); err != nil {
		return err
	}
	options := streams.Options{ClientID: clientID, LoadID: x.Query("loadId"), Transport: "sse", CannotDetectDisconnect: f.Config.Platform != config.Runner}
	stream, err := f.Streams.Open(x.Context(), x.Who, options)
	if err != nil {
		return err
	}
	if f.Config.Platform == config.SAMLocal {
		defer stream.Close()
		poll(x, stream, options.LoadID != "")
		return nil
	}
	x.LongStream(func(ctx context.Context, reply httpapi.EventStream) {
		defer stream.Close()
		if reply.Send("ready", wire.Encode(stream.Ready)) == nil {
			stream.Serve(ctx, reply)
		}
	})
	return nil
}

// poll serves a stream where replies are buffered. The first ends at once: a
// tab does not register, or learn that it is polling, until it has a reply.
func poll(x *httpapi.Exchange, stream *streams.Stream, resuming bool) {
	ready, first := stream.Ready, !stream.Registered
	if resuming {
		ready.Poll, ready.PingMs, first = true, streams.PollTime.Milliseconds(), x.Query("poll") == ""
	}
	if reply := x.EventStream(); reply.Send("ready", wire.Encode(ready)) == nil && !first {
		stream.ServePoll(x.Context(), reply)
	}
}

// anonymous serves a stream that names no client, which ShadowClaw's protocol
// allows. It gets no commands and no limit counts it, so it is not kept long.
func (f function) anonymous(x *httpapi.Exchange) {
	ready := wire.Ready{Status: wire.StatusOK, ServerTime: time.Now().UnixMilli()}
	if reply := x.EventStream(); reply.Send("ready", wire.Encode(ready)) == nil {
		select {
		case <-x.Context().Done():
		case <-f.Streams.Closing():
		case <-time.After(streams.PingInterval):
			_ = reply.Ping()
		}
	}
}
