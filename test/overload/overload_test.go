//go:build slow

// Package overload pushes a runner past each of its limits. As tests, the
// scenarios check the refusals and that another tab is served meanwhile. As
// benchmarks (make overload), they also measure memory and latency.
package overload

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tabwire/tabwire/test/rig"
)

var stormTabs = flag.Int("tabs", 500, "how many tabs reconnect at once")

// The tests shrink the limits on bodies, to be quick. The benchmarks keep the defaults.
const (
	defaultMessageMax = 16 << 20
	quickMessageMax   = 4 << 20
)

func TestMain(m *testing.M) { rig.Main(m) }

var scenarios = []struct {
	name string
	run  func(*loadedRunner)
	env  []string
}{
	{"oversized", oversized, nil},
	{"oversized-chunked", oversizedChunked, nil},
	{"largest-rest", largestREST, nil},
	{"largest-mcp", largestMCP, nil},
	{"deep", deep, nil},
	{"wide-rest", wideREST, nil},
	{"wide-mcp", wideMCP, nil},
	{"deaf-tab", tabThatNeverReads, nil},
	{"deaf-callers", callersThatNeverRead, []string{"TABWIRE_MAX_MESSAGE=16MB", "TABWIRE_MAX_STALL=5m"}},
	{"deaf-fetchers", fetchersThatStopReading, nil},
	{"result-flood", resultFlood, nil},
	{"catalog-flood", catalogFlood, nil},
	// Hashing that many at once would take 2 GB.
	{"login-flood", loginFlood, []string{"TABWIRE_MAX_LOGIN_ATTEMPTS=100"}},
	{"reconnect-storm", reconnectStorm, nil},
}

func TestOverload(t *testing.T) {
	for _, scenario := range scenarios {
		t.Run(scenario.name, func(t *testing.T) { scenario.run(newLoadedRunner(t, quickMessageMax, scenario.env)) })
	}
}

func BenchmarkOverload(b *testing.B) {
	for _, scenario := range scenarios {
		b.Run(scenario.name, func(b *testing.B) {
			var s *loadedRunner
			for b.Loop() {
				s = newLoadedRunner(b, defaultMessageMax, scenario.env)
				scenario.run(s)
			}
			b.ReportMetric(peakMB(b, s.PID()), "peak-MB")
			reportLatency(b, "refusal", s.refusals)
			reportLatency(b, "bystander", s.served)
		})
	}
}

func reportLatency(b *testing.B, of string, times []time.Duration) {
	if len(times) > 0 {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, of+"-p50-ms")
		b.ReportMetric(times[len(times)-1].Seconds()*1000, of+"-max-ms")
	}
}

// peakMB is the most memory that a process has had resident.
func peakMB(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	peak := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if peak == nil {
		b.Skipf("peak memory can be read only on Linux: %v", err)
	}
	kb, _ := strconv.ParseFloat(string(peak[1]), 64)
	return kb / 1024
}
