package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/origin"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// checkPublicURL also returns a client of that URL, unless the check fails. The client sends no token, because the
// server chose that address and the user did not.
func (d Doctor) checkPublicURL(ctx context.Context, server wire.Diagnostics) (*apiclient.Client, wire.Finding) {
	if server.PublicURLIsBound && !sameAddress(d.API.URL(), server.PublicURL) {
		detail := fmt.Sprintf("The server is reached at %s, but its links and OAuth metadata say %s",
			d.API.URL(), server.PublicURL)
		return nil, wire.Failure(detail, "Set TABWIRE_PUBLIC_URL (--public-url) to the address that others use.")
	}
	const advice = "Correct TABWIRE_PUBLIC_URL (--public-url), " +
		"or the DNS record, certificate or proxy that should lead from it to the server."
	public, err := d.API.WithoutToken(server.PublicURL)
	if err != nil {
		return nil, wire.Failure(err.Error(), advice)
	}
	if err := public.Health(ctx); err != nil {
		return nil, wire.Failure(err.Error(), advice)
	}
	if !origin.IsSecure(server.PublicURL) {
		return public, wire.Warning(
			server.PublicURL+" is not https, so tokens travel in the clear and https pages cannot connect",
			"Serve it with --cert and --key, or behind a proxy such as infra/nginx.conf.")
	}
	return public, wire.Passed(server.PublicURL + " answers")
}

// sameAddress reports whether two URLs lead to the same place. All names of loopback count as one host.
func sameAddress(a, b string) bool {
	first, errFirst := url.Parse(a)
	second, errSecond := url.Parse(b)
	if errFirst != nil || errSecond != nil {
		return false
	}
	bothLocal := origin.IsLoopback(first.Hostname()) && origin.IsLoopback(second.Hostname())
	return origin.CanonicalURL(a) == origin.CanonicalURL(b) ||
		(bothLocal && first.Port() == second.Port() && first.Path == second.Path)
}

// checkPreflight sends a browser's CORS preflight, for a page that the server says it allows.
func checkPreflight(ctx context.Context, at *apiclient.Client, page string) wire.Finding {
	const advice = "Have the proxy pass on OPTIONS requests, and neither add nor remove Access-Control-* headers."
	status, header, err := at.Headers(ctx, http.MethodOptions, "/api/control/messages", http.Header{
		"Origin":                         {page},
		"Access-Control-Request-Method":  {http.MethodPost},
		"Access-Control-Request-Headers": {"content-type,x-control-token"},
	})
	if err != nil {
		return wire.Failure(err.Error(), advice)
	}
	allowed := header.Values("Access-Control-Allow-Origin")
	if status/100 != 2 || (!slices.Equal(allowed, []string{page}) && !slices.Equal(allowed, []string{"*"})) {
		return wire.Failure(fmt.Sprintf("The server allows %s, but a preflight to %s "+
			"got status %d and Access-Control-Allow-Origin %.300q", page, at.URL(), status, allowed), advice)
	}
	return wire.Passed(page + " is allowed, and its preflight passes")
}

func (d Doctor) checkStream(ctx context.Context, server wire.Diagnostics) wire.Finding {
	if server.Platform == config.SAMLocal.String() {
		return wire.Finding{Status: wire.CheckSkipped, Detail: "SAM cannot stream, so tabs poll"}
	}
	err := d.API.FirstEvent(ctx)
	switch {
	case errors.Is(err, apiclient.ErrSilent):
		return wire.Failure(
			"The first event did not come, so a proxy buffers the stream and tabs would get no commands",
			"Turn off buffering and compression for /api/control/events and /mcp. "+
				"In nginx that is `proxy_buffering off`: see infra/nginx.conf.")
	case apiclient.Outage(err) && server.LacksDatabase():
		return wire.SkippedAfter(wire.CheckDatabase)
	case err != nil:
		return d.broken(err)
	case !server.PublicURLIsBound && !sameAddress(d.API.URL(), server.PublicURL):
		return wire.Warning(
			"Events arrive at once from "+d.API.URL()+", but the way through the public URL was not tried",
			"Run this again with --url "+server.PublicURL+". The token is sent only to the server that you name.")
	}
	return wire.Passed("Events arrive at once")
}
