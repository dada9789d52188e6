package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRelayTakesOnlyTheBridgesNetwork(t *testing.T) {
	target := httptest.NewServer(http.NotFoundHandler())
	defer target.Close()
	// The test's own address, 127.0.0.1, is in the first and not in the second.
	for cidr, want := range map[string]bool{"127.0.0.0/24": true, "127.0.1.0/24": false} {
		_, network, _ := net.ParseCIDR(cidr)
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		go relay(listener, network, target.Listener.Addr().String())
		response, err := target.Client().Get("http://" + listener.Addr().String())
		if err == nil {
			_ = response.Body.Close()
		}
		if relayed := err == nil; relayed != want {
			t.Errorf("with the bridge at %s: relayed is %t, want %t (%v)", cidr, relayed, want, err)
		}
		_ = listener.Close()
	}
}

func TestUnknownBridgeIsNamed(t *testing.T) {
	_, err := exposeToContainers(t.Context(), "no-such-bridge", "127.0.0.1:1")
	if err == nil || !strings.Contains(err.Error(), "no-such-bridge") {
		t.Errorf("got %v", err)
	}
}
