package httpapi

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
)

func TestOneCallersFloodLeavesMemoryForAnother(t *testing.T) {
	body := []byte(`"` + strings.Repeat("x", 100<<10) + `"`)
	for name, hold := range map[string]func(*Exchange) error{
		"replies to GET": func(x *Exchange) error { return x.RawJSON(http.StatusOK, body) },
		"parsed bodies": func(x *Exchange) error {
			_, err := x.ReserveParsed(body)
			return err
		},
	} {
		settings := config.Config{Limits: config.Limits{BodiesInFlight: 4 << 20}}
		api := New(settings, slog.New(slog.DiscardHandler), Options{})
		// unfinished starts a request that takes memory and never releases it.
		unfinished := func(who access.Principal) error {
			x := api.begin(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://localhost/", nil))
			x.Who = who
			x.reserve(access.ScopeGateway)
			return hold(x)
		}
		var last error
		for range 50 {
			last = unfinished(access.Principal{Subject: access.SubjectLaunch, App: "flood"})
		}
		if !fault.TooMany.Is(last) {
			t.Errorf("%s: the flood ended with %v", name, last)
		}
		if err := unfinished(access.Admin()); err != nil {
			t.Errorf("%s: another caller got %v", name, err)
		}
	}
}
