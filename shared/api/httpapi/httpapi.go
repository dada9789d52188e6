// Package httpapi owns what every route has in common: the checks of host,
// origin and scope, CORS, bounded bodies, the form of replies and errors, and
// the request's id, log line and count.
package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/api/inflight"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/origin"
)

// API wraps the handlers of one process.
type API struct {
	// IsApproved reports whether the owner has let in any client of a tokenless origin.
	IsApproved func(context.Context, access.Subject) bool
	// Meter may be replaced until the first route is mounted.
	Meter Meter

	origins  access.Origins
	guard    *access.Guard
	audit    *audit.Trail
	baseURL  string
	limits   config.Limits
	log      *slog.Logger
	inFlight *inflight.Budget
	parsed   *inflight.Budget // for bodies once they are parsed
}

// New returns an API. Guard and trail may be nil if no route needs a scope.
func New(settings config.Config, guard *access.Guard, trail *audit.Trail, log *slog.Logger) *API {
	return &API{
		Meter: noMeter{}, inFlight: inflight.NewBudget(settings.BodiesInFlight), parsed: inflight.NewBudget(settings.BodiesInFlight),
		origins: access.NewOrigins(settings), guard: guard, audit: trail, baseURL: settings.BaseURL(), limits: settings.Limits, log: log,
	}
}

// BaseURL is the public URL.
func (a *API) BaseURL() string { return a.baseURL }

// Exchange is one request that has passed the checks, and its reply.
type Exchange struct {
	Writer  http.ResponseWriter
	Request *http.Request
	// Who holds the route's scope. It is empty on an open route.
	Who access.Principal
	// Audit is the request's row, on a route that is audited.
	Audit *audit.Record

	api        *API
	out        replyWriter // what Writer points to
	began      time.Time
	body       Reservation
	replyShare inflight.Share
	replyBytes int
}

// Context ends when the caller hangs up, where that can be known. It carries the reply's share of memory.
func (x *Exchange) Context() context.Context {
	return inflight.WithReply(x.Request.Context(), &x.replyShare)
}

// Handler serves one route. It returns an error only if it has written nothing.
type Handler func(*Exchange) error

// Handlers maps route patterns to their handlers.
type Handlers map[string]Handler

// Function returns the http.Handler of a function, with each route behind the
// scope that the route table gives it. It panics if table and handlers differ.
func (a *API) Function(function routes.Function, handlers Handlers) http.Handler {
	byPath, served := map[string][]routes.Route{}, 0
	for _, route := range routes.Table {
		if route.Function != function {
			continue
		}
		if handlers[route.Pattern()] == nil {
			panic("no handler for " + route.Pattern())
		}
		byPath[route.Path], served = append(byPath[route.Path], route), served+1
	}
	if served != len(handlers) {
		panic(fmt.Sprintf("function %s has a handler that is not in the route table", function))
	}
	mux := http.NewServeMux()
	for path, here := range byPath {
		mux.Handle(path, a.byMethod(here, handlers))
	}
	mux.Handle("/", a.NotFound())
	return mux
}

// byMethod serves one path. The mux would treat HEAD as GET, and a stream opened that way would swallow commands.
func (a *API) byMethod(here []routes.Route, handlers Handlers) http.Handler {
	var allowed []string
	served, otherMethods := map[string]http.Handler{}, unrouted
	for _, route := range here {
		allowed, served[route.Method] = append(allowed, route.Method), a.guarded(route, handlers[route.Pattern()])
		if route.Scope == routes.Public { // For its preflight.
			otherMethods.Scope = routes.Public
		}
		if route.Function == routes.Web && route.Method == http.MethodGet {
			served[http.MethodHead] = served[http.MethodGet]
		}
	}
	refusal := a.guarded(otherMethods, wrongMethod(allowed))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { cmp.Or(served[r.Method], refusal).ServeHTTP(w, r) })
}

// Pattern is the route's method and path, as the audit names it.
func (x *Exchange) Pattern() string { return x.Request.Method + " " + x.Request.Pattern }

// NotFound answers a path that has no route.
func (a *API) NotFound() http.Handler {
	return a.guarded(unrouted, func(x *Exchange) error {
		return fault.NotFound.New("No such route: %.200s", x.Request.URL.Path)
	})
}

// Refuse answers every request with an error.
func (a *API) Refuse(err error) http.Handler {
	return a.guarded(unrouted, func(*Exchange) error { return err })
}

func wrongMethod(allowed []string) Handler {
	return func(x *Exchange) error {
		x.Writer.Header().Set("Allow", strings.Join(allowed, ", "))
		if x.Request.Method == http.MethodOptions { // Not a preflight: ShadowClaw probes for the server this way.
			x.Writer.WriteHeader(http.StatusNoContent)
			return nil
		}
		return fault.BadMethod.New("This route takes %s", strings.Join(allowed, " or "))
	}
}

// unrouted stands for the route of a request that is only going to be refused.
var unrouted = routes.Route{Scope: routes.Open}

func (a *API) guarded(route routes.Route, handler Handler) http.Handler {
	name, count := route.Name(), a.Meter.Route(route)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := a.begin(w, r)
		defer x.end(name, count)
		defer x.replyShare.Release()
		defer x.out.finish()
		defer x.survive()
		defer x.ReleaseBody()
		if r.ContentLength != 0 { // Bounds even a body that we refuse, which net/http reads on.
			x.setReadDeadline(time.Now().Add(a.limits.Stall))
		}
		if err := x.serve(route, handler); err != nil {
			x.fail(route.Scope.Audience(), err)
		}
	})
}

func (x *Exchange) serve(route routes.Route, handler Handler) (err error) {
	x.Writer.Header().Set("X-Content-Type-Options", "nosniff")
	if err := x.api.origins.CheckHost(x.Request); err != nil && !route.TakesHost(origin.Hostname(x.Request.Host)) {
		return err
	}
	if preflight, err := x.applyCORS(route.Scope == routes.Public); preflight || err != nil {
		return err
	}
	if route.Scope == routes.Open || route.Scope == routes.Public {
		return handler(x)
	}
	x.Who, err = x.api.guard.Authorize(x.Request, route.Scope)
	x.reserve(route.Scope)
	if err == nil && route.Audited() && x.Who.Subject.NeedsApproval() && !x.api.IsApproved(x.Context(), x.Who.Subject) {
		return access.Unapproved() // Unrecorded, or any page on the web could fill the audit log.
	}
	if fault.Forbidden.Is(err) || (err == nil && route.Audited()) {
		return x.audited(route, err, handler)
	}
	if err != nil {
		return err
	}
	return handler(x)
}

// audited records a request, or its denial. A command's row shares the command's commit instead.
func (x *Exchange) audited(route routes.Route, denial error, handler Handler) error {
	x.Audit = x.api.audit.Begin(x.Context(), x.Who, "rest", route.Pattern())
	x.Audit.Target = cmp.Or(x.ID(), x.Request.PathValue("key"))
	err := denial
	if err == nil && route.Pattern() != routes.SendCommand {
		err = x.Audit.Start()
	}
	if err == nil {
		err = handler(x)
	}
	outcome := audit.OutcomeOf(err)
	if err == nil && x.Audit.Outcome != string(audit.Started) { // The handler knows better.
		outcome = audit.Outcome(x.Audit.Outcome)
	}
	x.Audit.End(outcome, x.replyBytes)
	return err
}
