package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"regexp"
	"strings"

	"github.com/caarlos0/env/v11"
	"github.com/spf13/cobra"

	"github.com/tabwire/tabwire/local/internal/datadir"
	"github.com/tabwire/tabwire/local/internal/webrtc/direct"
	"github.com/tabwire/tabwire/local/internal/webrtc/peer"
	"github.com/tabwire/tabwire/shared/base/config"
)

// reaching is [app.connected] for a subcommand that needs only tabs, and so works over WebRTC too.
func (a *app) reaching(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if a.server.transport != transportWebRTC {
			return a.connected(run)(cmd, args)
		}
		if _, err := a.link(); err != nil {
			return err
		}
		defer a.peers.Close()
		return run(cmd.Context(), args)
	}
}

// settingWithoutServer matches the server's settings that apply to a run over WebRTC.
var settingWithoutServer = regexp.MustCompile(`^TABWIRE_(MCP_GATEWAY_|MAX_TOOL|MAX_CATALOG|ICE_SERVERS|TRUSTED_PEERS)`)

// peerSettings reads those as the runner does. The flags for trusted peers, if any, replace their variable.
func peerSettings(trusted []string) (config.Config, error) {
	variables := env.ToMap(os.Environ())
	maps.DeleteFunc(variables, func(name, _ string) bool { return !settingWithoutServer.MatchString(name) })
	if trusted != nil {
		variables["TABWIRE_TRUSTED_PEERS"] = strings.Join(trusted, ",")
	}
	return config.Load(config.Runner, variables)
}

// link prepares the way to the tabs, and contacts nothing yet.
func (a *app) link() (config.Config, error) {
	f := &a.server
	settings, settingsErr := peerSettings(nil)
	address, addressErr := f.address()
	folder, err := f.peerFolder()
	if err = cmp.Or(settingsErr, addressErr, err); err != nil {
		return settings, err
	}
	id, err := f.ownPeerID(folder)
	a.peers = &direct.Link{
		Folder: folder, SignalURL: signalURL(address), Limits: settings.Limits,
		Options: func(ctx context.Context) (peer.Options, error) { return f.peerOptions(ctx, id, settings.ICEServers) },
	}
	if a.tabs = a.peers; f.givenPeerID() != "" || f.renewPeerID {
		a.peers.PeerID = id
	}
	return settings, err
}

// peerFolder holds the peer id and the listener's socket.
func (f *serverFlags) peerFolder() (string, error) {
	folder := f.defaultDataDir
	for _, named := range f.folders() { // The cache folder comes last.
		folder = cmp.Or(named, folder)
	}
	if folder == "" {
		return "", errors.New("there is no home folder to keep the peer id in: pass --cache-dir")
	}
	return datadir.Prepare(folder)
}

func (f *serverFlags) peerOptions(ctx context.Context, id string, iceServers []string) (peer.Options, error) {
	address, err := f.address()
	if err == nil && address == "" {
		address = f.findRunner(ctx)
	}
	return peer.Options{SignalURL: signalURL(address), Insecure: f.insecure, ID: id, ICEServers: iceServers}, err
}

// signalURL is the signalling server at an address, which may be a ws: or wss: one already.
func signalURL(address string) string {
	if rest, ok := strings.CutPrefix(address, "http"); ok {
		address = "ws" + rest
	}
	return strings.TrimRight(address, "/")
}
