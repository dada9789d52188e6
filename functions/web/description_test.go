package web

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
)

// unread is a reply whose reader takes nothing, until meanwhile has returned.
type unread struct {
	http.ResponseWriter
	meanwhile func(chunk []byte)
}

func (w unread) Write(chunk []byte) (int, error) {
	w.meanwhile(chunk)
	return len(chunk), nil
}

func TestUnreadDescriptionsTakeNoMemoryFromTabs(t *testing.T) {
	var settings config.Config
	settings.BodiesInFlight = 1 << 20
	api := httpapi.New(settings, slog.New(slog.DiscardHandler), httpapi.Options{})
	handler, copies := Handler(api), map[*byte]bool{}
	for range 2 {
		handler.ServeHTTP(unread{httptest.NewRecorder(), func(chunk []byte) {
			copies[&chunk[0]] = true
			result := api.Reserve(access.Peer("tab"), access.ScopeClient)
			defer result.Release()
			if err := result.AtLeast(int(settings.BodiesInFlight)); err != nil {
				t.Errorf("a tab's result has no room: %v", err)
			}
		}}, httptest.NewRequest("GET", "http://localhost/openapi.json", nil))
	}
	if chunks := (len(openAPI) + httpapi.WriteChunk - 1) / httpapi.WriteChunk; len(copies) != chunks {
		t.Errorf("two replies were written from %d places, want %d", len(copies), chunks)
	}
}
