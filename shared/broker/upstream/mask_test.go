package upstream

import "testing"

func TestMask(t *testing.T) {
	for _, c := range []struct{ header, secret, text, want string }{
		{
			"Authorization", "Bearer abc123", "got Bearer abc123, that is abc123",
			"got Bearer [REDACTED], that is [REDACTED]",
		},
		{"Authorization", "Basic dXNlcg==", `"dXNlcg\u003d\u003D"`, `"[REDACTED]"`},
		{"X-Key", `a/b"c<d`, `"a\/b\"c\u003cd"`, `"[REDACTED]"`},
		{"X-Key", `a/b"c<d`, `"{\"key\":\"a/b\\\"c\\u003cd\"}"`, `"{\"key\":\"[REDACTED]\"}"`},
		{"X-Key", "a+b/é", "?key=a%2Bb%2f%C3%A9", "?key=[REDACTED]"},
		{"X-Key", "two words", "words, two words", "words, [REDACTED]"},
		{"X-Key", "a.c", "abc", "abc"},
		{"", "", "anything", "anything"},
	} {
		if got := (Server{Header: c.header, Secret: c.secret}).Masker().Mask([]byte(c.text)); string(got) != c.want {
			t.Errorf("%s in %s: got %s, want %s", c.secret, c.text, got, c.want)
		}
	}
}
