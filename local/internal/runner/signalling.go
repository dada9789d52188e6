package runner

import (
	"context"
	"log/slog"

	"github.com/tabwire/tabwire/local/internal/webrtc/signalling"
	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/base/config"
)

// runSignalling serves /peerjs alone. It needs no database, no data folder and no secret.
func runSignalling(ctx context.Context, settings config.Config, out screen, log *slog.Logger) error {
	listener, err := listen(&settings)
	if err != nil {
		return err
	}
	settings.PeerJS = true
	server := newServer(signalling.New(settings).Handler(httpapi.New(settings, log, httpapi.Options{})), settings, log)
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	out.printf("Tabwire's signalling is running at %s\n\nCtrl-C stops it.\n", settings.LocalURL())
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
