package cli

import (
	"strings"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func TestResolve(t *testing.T) {
	t.Parallel()
	clients := []wire.Client{
		{ClientID: "shop-0", DeviceLabel: "Shop", State: wire.Connected},
		{ClientID: "admin-0", DeviceLabel: "Mail admin", State: wire.Connected},
		{ClientID: "1", DeviceLabel: "Shop", State: wire.Pending},
		{ClientID: "shop-1", DeviceLabel: "Shop", State: wire.Offline},
		{ClientID: "m-0", DeviceLabel: "Mail", State: wire.Offline},
		{ClientID: "m-1", DeviceLabel: "Mail", State: wire.Offline},
		{ClientID: "gone", DeviceLabel: "Old", State: wire.Revoked},
	}
	for _, test := range []struct {
		name            string
		preferReachable bool
		wantID, wantErr string
	}{
		{"1", true, "shop-0", ""},
		{"4", true, "shop-1", ""},
		{"shop", true, "shop-0", ""},
		{"shop", false, "", `several clients: shop-0 ("Shop"), shop-1 ("Shop")`},
		{"Mail", true, "", `several clients: m-0 ("Mail"), m-1 ("Mail")`},
		{"3", true, "", "is pending"},
		{"gone", true, "", "is revoked"},
		{"8", true, "", "No client matches"},
	} {
		got, err := resolve(clients, test.name, test.preferReachable)
		if got.ClientID != test.wantID || (err != nil && !strings.Contains(err.Error(), test.wantErr)) {
			t.Errorf("resolve(%q, %v) = %q, %v; want %q, %q", test.name, test.preferReachable, got.ClientID, err, test.wantID, test.wantErr)
		}
	}
}
