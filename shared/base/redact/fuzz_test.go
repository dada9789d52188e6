package redact

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzTextLetsNoSecretOrEscapeThrough(f *testing.F) {
	const secret = "hunter2-secret"
	f.Add("plain", "\x1b[31m", uint8(3))
	f.Add("\x1b]0;title\x07 Bearer ", "\xff\u009b1m", uint8(40))
	f.Fuzz(func(t *testing.T, before, after string, bytes uint8) {
		clean := Text(before+secret+after+secret[:5]+"\x1b[0m"+secret[5:], []string{secret})
		if strings.Contains(clean, secret) || strings.Contains(clean, "\x1b") || !utf8.ValidString(clean) {
			t.Errorf("got %q", clean)
		}
		cut := Cut(clean, int(bytes))
		if len(cut) > int(bytes) || len(cut) <= min(len(clean), int(bytes))-utf8.UTFMax || !utf8.ValidString(cut) {
			t.Errorf("%q cut to %d is %q", clean, bytes, cut)
		}
	})
}
