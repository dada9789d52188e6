package metrics

import (
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tabwire/tabwire/shared/api/routes"
)

// seconds reaches from a heartbeat to the longest wait.
var seconds = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, 1, 5, 30, 120, 600}

// meter is an [httpapi.Meter].
type meter struct {
	requests, refusals *prometheus.CounterVec
	durations          *prometheus.HistogramVec
}

func newMeter(add promauto.Factory) meter {
	return meter{
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "requests_total", Help: "HTTP requests."}, []string{"route", "status"}),
		refusals: add.NewCounterVec(prometheus.CounterOpts{Name: "refusals_total", Help: "Requests and socket messages that were turned away."}, []string{"code"}),
		durations: add.NewHistogramVec(
			prometheus.HistogramOpts{Name: "request_duration_seconds", Help: "How long requests took, but for tabs' streams.", Buckets: seconds}, []string{"route"}),
	}
}

func (m meter) Refused(code string) { m.refusals.WithLabelValues(code).Inc() }

// Route looks each series up once, at its first use, so that a route which is never called has none.
func (m meter) Route(route routes.Route) func(int, time.Duration) {
	var byStatus sync.Map
	duration := sync.OnceValue(func() prometheus.Observer { return m.durations.WithLabelValues(route.Name()) })
	lastsAsLongAsATab := route.Function == routes.Events || route.Function == routes.Socket || route.Function == routes.Signalling
	return func(status int, took time.Duration) {
		counter, found := byStatus.Load(status)
		if !found {
			counter, _ = byStatus.LoadOrStore(status, m.requests.WithLabelValues(route.Name(), strconv.Itoa(status)))
		}
		counter.(prometheus.Counter).Inc()
		if !lastsAsLongAsATab {
			duration().Observe(took.Seconds())
		}
	}
}
