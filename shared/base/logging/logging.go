// Package logging creates the server's logger, and gives each request an id that appears in its log lines.
package logging

import (
	"context"
	"io"
	"log/slog"

	"github.com/tabwire/tabwire/shared/base/config"
)

// New returns a logger that adds the request's id to each line written with the request's context.
func New(to io.Writer, settings config.Config) *slog.Logger {
	options := &slog.HandlerOptions{Level: settings.LogLevel}
	if settings.LogFormat == config.LogText {
		return slog.New(withRequestID{slog.NewTextHandler(to, options)})
	}
	return slog.New(withRequestID{slog.NewJSONHandler(to, options)})
}

// withRequestID is a handler that adds the requestId attribute.
type withRequestID struct{ slog.Handler }

func (h withRequestID) Handle(ctx context.Context, line slog.Record) error {
	if id := RequestID(ctx); id != "" {
		line.AddAttrs(slog.String("requestId", id))
	}
	return h.Handler.Handle(ctx, line)
}

func (h withRequestID) WithAttrs(attrs []slog.Attr) slog.Handler {
	return withRequestID{h.Handler.WithAttrs(attrs)}
}

func (h withRequestID) WithGroup(name string) slog.Handler {
	return withRequestID{h.Handler.WithGroup(name)}
}
