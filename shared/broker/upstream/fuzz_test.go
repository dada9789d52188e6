package upstream

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tabwire/tabwire/shared/base/redact"
)

func FuzzASecretIsMaskedHoweverItIsEscaped(f *testing.F) {
	f.Add(`a/b+"c\<é😀`)
	f.Add(" ")
	f.Fuzz(func(t *testing.T, middle string) {
		if !utf8.ValidString(middle) || len(middle) > 200 ||
			strings.ContainsFunc(middle, func(r rune) bool { return r < ' ' }) {
			return // It could not be sent in a header.
		}
		secret := "start" + middle + "end"
		inJSON, _ := json.Marshal(secret)
		twice, _ := json.Marshal(string(inJSON))
		masker := Server{Secret: secret}.Masker()
		for _, spelling := range []string{
			secret, string(inJSON), string(twice), url.PathEscape(secret), url.QueryEscape(secret),
		} {
			if got := string(masker.Mask([]byte(spelling))); strings.Trim(got, `"\`) != redact.Mask {
				t.Errorf("%s becomes %s", spelling, got)
			}
		}
	})
}
