package cli

import (
	"context"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabwire/tabwire/local/internal/webrtc/direct"
	"github.com/tabwire/tabwire/local/internal/webrtc/peer"
)

type listenFlags struct {
	path            string
	trusted         []string
	secure, verbose bool
}

func (a *app) webrtcCommand() *cobra.Command {
	cmd := a.peerIDCommand() // As in ShadowClaw, `webrtc` by itself does what `peer-id` does.
	cmd.Use = "webrtc"
	cmd.Aliases = nil
	cmd.Short = "Listen for tabs, or print the peer id"
	var f listenFlags
	listen := &cobra.Command{
		Use:   "listen",
		Short: "Keep connections to tabs open, for other runs to use",
		Args:  takes(0, 0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.listen(cmd.Context(), f) },
	}
	flags := listen.Flags()
	flags.StringArrayVar(&f.trusted, "trusted-peer", nil,
		"an id that may dial, or a prefix ending in *; repeatable (default: nobody)")
	flags.StringVar(&f.path, "path", "/", "the signalling server's path")
	flags.BoolVar(&f.secure, "secure", false, "the same as --https")
	flags.BoolVar(&f.verbose, "verbose", false, "log why each connection ends")
	cmd.AddCommand(listen)
	return cmd
}

func (a *app) listen(ctx context.Context, f listenFlags) error {
	ctx, stop := untilSignalled(ctx)
	defer stop()
	folder, err := a.server.peerFolder()
	if err != nil {
		return err
	}
	// This fails if a listener is running. It comes first so that the id of that listener is not renewed.
	socket, err := direct.OpenSocket(ctx, folder)
	if err != nil {
		return err
	}
	defer socket.Close()
	options, err := a.listenerOptions(ctx, f, folder)
	if err != nil {
		return err
	}
	hub, err := direct.Join(ctx, options)
	if err != nil {
		return err
	}
	defer hub.Close()
	if len(options.Trusted) == 0 {
		a.out.warn("no tab may dial this peer, since there is no --trusted-peer")
	}
	a.out.either(struct {
		PeerID string `json:"peerId"`
		Socket string `json:"socket"`
	}{options.ID, socket.Path}, func() {
		a.out.line("Listening as %s on %s. Other runs use %s.", options.ID, options.SignalURL, socket.Path)
	})
	return hub.Serve(ctx, socket)
}

func (a *app) listenerOptions(ctx context.Context, f listenFlags, folder string) (peer.Options, error) {
	if f.secure {
		_ = a.server.set.Set("https", "true") // This fails only if there is no such flag.
	}
	settings, err := peerSettings(f.trusted)
	if err != nil {
		return peer.Options{}, err
	}
	id, err := a.server.ownPeerID(folder)
	if err != nil {
		return peer.Options{}, err
	}
	options, err := a.server.peerOptions(ctx, id, settings.ICEServers)
	if err != nil {
		return peer.Options{}, err
	}
	options.SignalURL = signalURL(options.SignalURL + "/" + strings.TrimLeft(f.path, "/"))
	options.Trusted = settings.TrustedPeers
	var logging slog.HandlerOptions
	if f.verbose {
		logging.Level = slog.LevelDebug
	}
	options.Log = slog.New(slog.NewTextHandler(a.out.stderr, &logging)) // The handler escapes control characters.
	return options, nil
}
