package peer

import (
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/pion/stun/v4"
	"github.com/pion/webrtc/v4"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// Options configures a peer: its signalling server, its id, and who may dial it.
type Options struct {
	// SignalURL is ws[s]://host:port/path, without the final "peerjs".
	SignalURL string
	// Insecure accepts any TLS certificate from the signalling server.
	Insecure bool
	// Transport, if set, is used in place of the network to reach the signalling server.
	Transport http.RoundTripper
	ID        string
	// Trusted lists the ids that may dial this peer. An entry is a whole id, or a prefix followed by *. If
	// the list is empty, nobody may dial.
	Trusted []string
	// ICEServers are stun:host and turn:user:password@host URLs. If the list is empty, no ICE server is
	// contacted.
	ICEServers []string
	// Log may be nil.
	Log *slog.Logger
}

func (o Options) trusts(id string) bool {
	if wire.CheckPeerID("", id) != nil {
		return false
	}
	return slices.ContainsFunc(o.Trusted, func(entry string) bool {
		prefix, isPrefix := strings.CutSuffix(entry, "*")
		return entry == id || (isPrefix && strings.HasPrefix(id, prefix))
	})
}

func (o Options) iceServers() ([]webrtc.ICEServer, error) {
	var servers []webrtc.ICEServer
	for _, address := range o.ICEServers {
		var user, password string
		scheme, rest, _ := strings.Cut(address, ":")
		if at := strings.LastIndex(rest, "@"); at >= 0 {
			user, password, _ = strings.Cut(rest[:at], ":")
			address = scheme + ":" + rest[at+1:]
		}
		if _, err := stun.ParseURI(address); err != nil || (strings.HasPrefix(scheme, "turn") && password == "") {
			// The address is not repeated, since it may hold a password.
			return nil, errors.New("an ICE server must look like stun:host:port or turn:user:password@host:port")
		}
		servers = append(servers, webrtc.ICEServer{URLs: []string{address}, Username: user, Credential: password})
	}
	return servers, nil
}
