// Package metrics owns what a runner tells Prometheus. Every label's values
// come from the code, and none from a request.
package metrics

import (
	"net/http"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Start has an instance count what it does, and returns the handler of /metrics.
// Call it before any other handler is made.
func Start(b *bridge.Bridge) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("tabwire_", registry))

	b.API.Meter, b.Queue.OnEnd = newMeter(add), countCommands(add)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "open_streams", Help: "Tabs' streams that this runner holds, of any transport."},
		func() float64 { return float64(b.Streams.Len()) })
	watchPool(add, b.DB.Pool)

	scrape := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return b.API.Function(routes.Metrics, httpapi.Handlers{"GET /metrics": func(x *httpapi.Exchange) error {
		x.Writer.Header().Set("Cache-Control", "no-store")
		scrape.ServeHTTP(x.Writer, x.Request)
		return nil
	}})
}

func countCommands(add promauto.Factory) func(wire.CommandState) {
	commands := add.NewCounterVec(prometheus.CounterOpts{Name: "commands_total", Help: "Commands that have ended."}, []string{"outcome"})
	byState := map[wire.CommandState]prometheus.Counter{}
	for _, state := range []wire.CommandState{wire.Succeeded, wire.Failed, wire.Expired, wire.Cancelled, wire.Unknown} {
		byState[state] = commands.WithLabelValues(string(state))
	}
	return func(state wire.CommandState) { byState[state].Inc() }
}

func watchPool(add promauto.Factory, pool *pgxpool.Pool) {
	for state, count := range map[string]func(*pgxpool.Stat) int32{"busy": (*pgxpool.Stat).AcquiredConns, "idle": (*pgxpool.Stat).IdleConns} {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: "database_connections", Help: "Connections in the pool.", ConstLabels: prometheus.Labels{"state": state}},
			func() float64 { return float64(count(pool.Stat())) })
	}
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "database_connections_max", Help: "The pool's size."},
		func() float64 { return float64(pool.Stat().MaxConns()) })
	add.NewCounterFunc(prometheus.CounterOpts{Name: "database_waits_total", Help: "Queries that found no idle connection."},
		func() float64 { return float64(pool.Stat().EmptyAcquireCount()) })
	add.NewCounterFunc(prometheus.CounterOpts{Name: "database_wait_seconds_total", Help: "How long those queries waited for one."},
		func() float64 { return pool.Stat().EmptyAcquireWaitTime().Seconds() })
}
