package runner

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/tabwire/tabwire/local/internal/runner/socket"
	"github.com/tabwire/tabwire/local/internal/webrtc/peer"
	"github.com/tabwire/tabwire/local/internal/webrtc/signalling"
	"github.com/tabwire/tabwire/shared/app/brokering"
)

// startPeer puts the runner on its own signalling server, if that is on, for trusted tabs to dial.
func startPeer(ctx context.Context, a *brokering.App, signals *signalling.Server, out screen) (stop func(), err error) {
	settings := a.Config.WebRTC
	if !settings.PeerJS {
		if len(settings.TrustedPeers) > 0 {
			a.Log.Warn("the trusted peers cannot dial this server without --peerjs")
		}
		return func() {}, nil
	}
	own, err := peer.Join(ctx, peer.Options{
		SignalURL: "ws://localhost/", Transport: signals.OwnTransport(),
		ID: settings.PeerID, Trusted: settings.TrustedPeers, ICEServers: settings.ICEServers, Log: a.Log,
	})
	if err != nil {
		return nil, fmt.Errorf("start the runner's peer with TABWIRE_ICE_SERVERS: %w", err)
	}
	trusted := strings.Join(settings.TrustedPeers, ", ")
	if trusted == "" {
		trusted = "nobody, until --trusted-peer names a tab"
	}
	out.printf("PeerJS signalling is on. This server's peer id is %s, and it admits %s.\n\n", settings.PeerID, trusted)

	var serving sync.WaitGroup
	serving.Go(func() { socket.ServePeers(socketDeps(a), own) })
	return func() {
		_ = own.Close()
		serving.Wait()
	}, nil
}
