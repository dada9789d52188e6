package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// WebRTC is the settings of the runner's signalling server, and of its own peer there.
type WebRTC struct {
	PeerJS bool   `env:"TABWIRE_PEERJS" envDefault:"false"`
	PeerID string `env:"TABWIRE_PEER_ID" envDefault:"tabwire"`
	// TrustedPeers are exact ids, or prefixes that end in *.
	TrustedPeers []string `env:"TABWIRE_TRUSTED_PEERS"`
	ICEServers   []string `env:"TABWIRE_ICE_SERVERS"`

	Peers         int  `env:"TABWIRE_MAX_PEERS" envDefault:"500"`
	SignalQueue   int  `env:"TABWIRE_MAX_SIGNAL_QUEUE" envDefault:"64"`
	SignalMessage Size `env:"TABWIRE_MAX_SIGNAL_MESSAGE" envDefault:"16KB"`
}

func (w *WebRTC) normalizeWebRTC() error {
	w.TrustedPeers, w.ICEServers = trimEach(w.TrustedPeers), trimEach(w.ICEServers)
	for _, entry := range w.TrustedPeers {
		admitted, isPrefix := strings.CutSuffix(entry, "*")
		if isPrefix {
			admitted += "0"
		}
		if wire.CheckPeerID("", admitted) != nil {
			return fmt.Errorf("TABWIRE_TRUSTED_PEERS has %q: want a peer id, or the start of one and *", entry)
		}
	}
	if err := wire.CheckPeerID("TABWIRE_PEER_ID", w.PeerID); err != nil {
		return err
	}
	return checkPositive(*w)
}

func trimEach(entries []string) []string {
	for i, entry := range entries {
		entries[i] = strings.TrimSpace(entry)
	}
	return slices.DeleteFunc(entries, func(entry string) bool { return entry == "" })
}
