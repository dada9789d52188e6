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

// slowWriter stands for a client that is slow to read: it calls onWrite while each write is still in progress.
type slowWriter struct {
	http.ResponseWriter
	onWrite func(chunk []byte)
}

func (w slowWriter) Write(chunk []byte) (int, error) {
	w.onWrite(chunk)
	return len(chunk), nil
}

func TestUnreadDescriptionsTakeNoMemoryFromTabs(t *testing.T) {
	var settings config.Config
	settings.BodiesInFlight = 1 << 20
	api := httpapi.New(settings, slog.New(slog.DiscardHandler), httpapi.Options{})
	handler := Handler(api)
	chunkAddresses := map[*byte]bool{}
	for range 2 {
		handler.ServeHTTP(slowWriter{httptest.NewRecorder(), func(chunk []byte) {
			chunkAddresses[&chunk[0]] = true
			result := api.Reserve(access.Peer("tab"), access.ScopeClient)
			defer result.Release()
			if err := result.AtLeast(int(settings.BodiesInFlight)); err != nil {
				t.Errorf("a tab's result was refused memory: %v", err)
			}
		}}, httptest.NewRequest("GET", "http://localhost/openapi.json", nil))
	}
	// Both replies must be written from the same bytes, and not from copies.
	if chunks := (len(openAPI) + httpapi.WriteChunk - 1) / httpapi.WriteChunk; len(chunkAddresses) != chunks {
		t.Errorf("two replies were written from %d addresses, want %d", len(chunkAddresses), chunks)
	}
}
