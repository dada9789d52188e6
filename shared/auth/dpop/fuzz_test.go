package dpop

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"testing"
)

// The fuzzer splices text into a good proof, since it could not sign one.
func FuzzAnAlteredProofSaysNothingNew(f *testing.F) {
	good := newDraft(newChecker("https://tabwire.example"), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)))
	signed := good.request().Header.Get(Scheme)
	_, key, ok := readProof([]string{signed})
	if !ok {
		f.Fatal("the good proof is refused")
	}
	f.Add(uint16(0), uint16(0), "")
	f.Add(uint16(300), uint16(1), "A")
	f.Add(uint16(0), uint16(9999), "eyJhbGciOiJub25lIn0.e30.")
	f.Fuzz(func(t *testing.T, at, drop uint16, insert string) {
		altered := signed[:min(int(at), len(signed))] + insert + signed[min(int(at)+int(drop), len(signed)):]
		p, signer, ok := readProof([]string{altered})
		sameClaims := p.ID == good.ID && p.URL == good.URL && p.Method == good.Method && p.TokenHash == good.TokenHash
		if ok && (signer != key || !sameClaims) {
			t.Errorf("%q is read as %+v, by %s", altered, p, signer)
		}
	})
}
