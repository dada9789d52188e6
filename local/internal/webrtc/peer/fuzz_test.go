package peer

import (
	"strings"
	"testing"
)

func FuzzAnICEServersPasswordStaysOutOfItsURL(f *testing.F) {
	f.Add("turn", "user", "p@ss:word", "relay.example:3478?transport=tcp")
	f.Add("stun", "", "", "[::1]")
	f.Add("turns", "user", "", "relay.example")
	f.Fuzz(func(t *testing.T, scheme, user, password, host string) {
		if strings.Contains(scheme+user, ":") || strings.Contains(host, "@") {
			return
		}
		servers, err := Options{ICEServers: []string{scheme + ":" + user + ":" + password + "@" + host}}.iceServers()
		if err != nil {
			return
		}
		got := servers[0]
		if got.URLs[0] != scheme+":"+host || got.Username != user || got.Credential != password ||
			(scheme == "turn" && password == "") {
			t.Errorf("got %+v", got)
		}
	})
}
