package config

import (
	"strings"
	"testing"
)

func FuzzASizeIsShownAsItIsRead(f *testing.F) {
	for _, seed := range []string{"4096", "64kb", "16 MB", "4294967295GB", "-1", "1.5GB", "0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var size, again Size
		if size.UnmarshalText([]byte(text)) != nil {
			return
		}
		err := again.UnmarshalText([]byte(strings.TrimSuffix(size.String(), " bytes")))
		if size < 0 || err != nil || again != size {
			t.Errorf("%q is %d, shown as %q, which is %d: %v", text, size, size, again, err)
		}
	})
}
