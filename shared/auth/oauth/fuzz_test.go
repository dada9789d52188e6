package oauth

import (
	"net/url"
	"testing"
)

func FuzzARedirectLeadsWhereItWasRegistered(f *testing.F) {
	f.Add("http://localhost/cb?a=1", "http://localhost:5000/cb?a=1")
	f.Add("http://[::1]:1/cb", "http://[::1]:2/cb")
	f.Add("https://app.example/cb", "https://app.example:8/cb")
	f.Add("cursor://host/cb", "http://localhost:80@evil.example/cb")
	f.Fuzz(func(t *testing.T, registered, given string) {
		if isSafeRedirect(given) != redirectMatches(given, given) {
			t.Errorf("%q does not match itself", given)
		}
		if !isSafeRedirect(registered) || !redirectMatches(registered, given) {
			return
		}
		want, _ := url.Parse(registered)
		got, _ := url.Parse(given)
		if got.Scheme == "http" {
			got.Host, want.Host = got.Hostname(), want.Hostname()
		}
		if *got != *want {
			t.Errorf("%q passes for %q", given, registered)
		}
	})
}
