package target

import (
	"strings"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func TestResolve(t *testing.T) {
	clients := []wire.Client{
		{ClientID: "away", DeviceLabel: "Chrome 7", State: wire.Offline, ConnectedAt: 1},
		{ClientID: "client-01kaaa", DeviceLabel: "Shop", State: wire.Connected, Credential: wire.CredentialNone, ConnectedAt: 2},
		{ClientID: "dev-shop-2", DeviceLabel: "Shop admin", State: wire.Connected, Credential: wire.CredentialDevice, ConnectedAt: 4},
		{ClientID: "dev-shop", DeviceLabel: "Notes", State: wire.Reconnecting, Credential: wire.CredentialDevice, ConnectedAt: 3},
	}
	Sort(clients)
	for name, want := range map[string]string{
		"1": "dev-shop", "2": "dev-shop-2", "3": "client-01kaaa", "4": "away",
		"dev-shop": "dev-shop", "01k": "client-01kaaa", "NOTES": "dev-shop",
		"shop":  `"shop" matches several clients: client-01kaaa ("Shop"), dev-shop-2 ("Shop admin")`,
		"admin": "dev-shop-2",
		"7":     `No client matches "7"`, "0": `No client matches "0"`,
		"dev": `"dev" matches several clients: dev-shop ("Notes"), dev-shop-2 ("Shop admin")`,
	} {
		client, err := Resolve(clients, name, 1)
		got := client.ClientID
		if err != nil {
			got = err.Error()
		}
		if !strings.EqualFold(got, want) {
			t.Errorf("%q gave %s, want %s", name, got, want)
		}
	}
}
