package target

import (
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func FuzzAPageWithNoCredentialCannotTakeAName(f *testing.F) {
	f.Add("shop", "client-shop", "Shop")
	f.Add("lap", "lap", "")
	f.Add("1", "1", "1")
	paired := wire.Client{ClientID: "client-laptop", DeviceLabel: "My Shop", Credential: wire.CredentialDevice}
	f.Fuzz(func(t *testing.T, name, id, label string) {
		if _, err := Resolve([]wire.Client{paired}, name, 1); err != nil {
			return
		}
		got, err := Resolve([]wire.Client{paired, {ClientID: id, DeviceLabel: label, Credential: wire.CredentialNone}}, name, 1)
		if err == nil && got.Credential == wire.CredentialNone {
			t.Errorf("%q meant the paired tab, and now means %+v", name, got)
		}
	})
}
