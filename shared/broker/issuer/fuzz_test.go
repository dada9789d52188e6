package issuer

import "testing"

func FuzzAFeedHasAListAndALifetime(f *testing.F) {
	f.Add(`{"version":1,"expires_in":300,"servers":[]}`)
	f.Add(`{"version":1,"expires_in":"1e300","servers":[{}]}`)
	f.Add(`{"version":1,"expires_in":-1,"servers":[]}`)
	f.Add(`{"version":1,"expires_in":1}`)
	f.Fuzz(func(t *testing.T, body string) {
		if feed, err := parseFeed([]byte(body)); err == nil && (feed.Lifetime <= 0 || feed.Servers == nil) {
			t.Errorf("accepted %+v", feed)
		}
	})
}
