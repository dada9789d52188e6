package jwks

import (
	"crypto/ed25519"
	"encoding/json"
	"testing"

	"github.com/go-jose/go-jose/v4"
)

func FuzzASetHoldsOnlyPublicSigningKeys(f *testing.F) {
	public, private, _ := ed25519.GenerateKey(nil)
	for _, key := range []jose.JSONWebKey{
		{Key: public}, {Key: public, Use: "enc"}, {Key: private}, {Key: []byte("secret")},
	} {
		seed, _ := json.Marshal(Set{key})
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var set Set
		if _ = json.Unmarshal(data, &set); len(set) > keysMax {
			t.Errorf("it has %d keys", len(set))
		}
		for _, key := range set {
			if !key.IsPublic() || !key.Valid() || key.Use == "enc" {
				t.Errorf("it has the key %+v", key)
			}
		}
	})
}
