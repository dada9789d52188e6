package registry_test

import (
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/registry"
)

func FuzzAPageWithNoCredentialCannotTakeAName(f *testing.F) {
	f.Add("shop", "client-shop", "Shop")
	f.Add("lap", "lap", "")
	f.Add("1", "1", "1")
	paired := wire.Client{ClientID: "client-laptop", DeviceLabel: "My Shop", Credential: wire.CredentialDevice}
	f.Fuzz(func(t *testing.T, name, id, label string) {
		if _, err := registry.Match([]wire.Client{paired}, name); err != nil {
			return
		}
		page := wire.Client{ClientID: id, DeviceLabel: label, Credential: wire.CredentialNone}
		got, err := registry.Match([]wire.Client{paired, page}, name)
		if err == nil && got.Credential == wire.CredentialNone {
			t.Errorf("%q meant the paired tab, and now means %+v", name, got)
		}
	})
}
