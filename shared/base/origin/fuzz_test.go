package origin

import (
	"strings"
	"testing"
)

func FuzzAnOriginHasOneSpelling(f *testing.F) {
	for _, seed := range []string{
		"HTTP://LocalHost:80/a/", "https://[::1]:443", "app://x:1", "http://a@b", "null",
		"http://127.0.0.1.example.com?x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		o, ok := Parse(text)
		if !ok {
			return
		}
		if again, _ := Parse(o.String()); again != o || strings.ContainsAny(o.Host, "/\\@?# \r\n") {
			t.Errorf("%q is read as %q, and that as %q", text, o, again)
		}
		if url := CanonicalURL(text); url != "" && CanonicalURL(url) != url {
			t.Errorf("%q becomes %q, and then %q", text, url, CanonicalURL(url))
		}
	})
}
