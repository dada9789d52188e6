// Package web serves what needs no database: the browser library, the demo, the console and the health check.
package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/tabwire/tabwire/browser"
	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Handler serves the function's routes.
func Handler(api *httpapi.API) http.Handler {
	return api.Function(routes.Web, httpapi.Handlers{
		routes.GetHealth:      health,
		routes.GetDescription: description(api.BaseURL()),
		routes.GetLibrary:     file("library/tabwire.js"),
		routes.GetLibraryFile: file("library/tabwire/"),
		routes.GetDemo:        file("demo/index.html"),
		routes.GetDemoFile:    file("demo/"),
		routes.GetConsole:     isolated(file("console/index.html")),
		routes.GetConsoleFile: isolated(file("console/")),
	})
}

// HandlerWithoutSockets is [Handler] on AWS, where it also stands in for the runner's WebSockets and metrics.
func HandlerWithoutSockets(api *httpapi.API) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", Handler(api))
	mux.Handle("/ws/control", api.Refuse(fault.NotHere.New(
		"WebSocket is not available on Lambda: use the SSE transport (/api/control/events), or connect to a runner on the same database")))
	noSignalling := api.Refuse(fault.NotHere.New("PeerJS signalling is not available on Lambda: use a runner, started with --peerjs"))
	mux.Handle("/peerjs", noSignalling)
	mux.Handle("/peerjs/id", noSignalling)
	mux.Handle("/metrics", api.Refuse(fault.NotHere.New("Prometheus metrics are not available on Lambda: use CloudWatch's, or a runner")))
	return mux
}

func health(x *httpapi.Exchange) error {
	return x.JSON(http.StatusOK, wire.Health{Status: wire.StatusOK, ControlPlane: true})
}

// The system's own table is not used, because on Windows it can call scripts plain text.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

const (
	policyHeader = "Content-Security-Policy"
	demoPolicy   = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
	// With no Trusted Types policy, the browser lets no string become markup or script.
	consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; media-src data:; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

// isolated keeps other pages from holding a window of the console's, even the demo, which shares its origin.
func isolated(handler httpapi.Handler) httpapi.Handler {
	return func(x *httpapi.Exchange) error {
		header := x.Writer.Header()
		header.Set(policyHeader, consolePolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		return handler(x)
	}
}

// file serves the asset whose name is prefix, followed by the route's {file} if it has one.
func file(prefix string) httpapi.Handler {
	return func(x *httpapi.Exchange) error {
		name := prefix + x.Request.PathValue("file")
		content, err := browser.Files.ReadFile(name)
		if err != nil {
			return fault.NotFound.New("No such file: %.200s", x.Request.URL.Path)
		}
		header := x.Writer.Header()
		header.Set("Content-Type", contentTypes[path.Ext(name)])
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
		header.Set(policyHeader, cmp.Or(header.Get(policyHeader), demoPolicy))
		http.ServeContent(x.Writer, x.Request, name, time.Time{}, bytes.NewReader(content))
		return nil
	}
}
