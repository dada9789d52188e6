package redact

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	body := strings.Repeat("aB3", 12)
	for text, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m \x1b]8;;https://x\x07link\x1b]8;;\x1b\\ \x1bc":   "red link ",
		`{"a":"\u001b[31mred\u001b[0m"}`:                                       `{"a":"red"}`,
		"our own-secret, own-\x1b[0msecret":                                    "our *, *",
		"t%3Dghp_" + body + " KEY_ghp_" + body:                                 "t%3D* KEY_*",
		`{"p":"say \"friend\""}`:                                               `{"p":"*"}`,
		"key=sk-" + body + ";":                                                 "key=*;",
		`"a\nsk-ant-` + body + `"`:                                             `"a\n*"`,
		"ghp_" + body + " ghs_" + body:                                         "* *",
		"twd_" + strings.Repeat("0f", 32):                                      "*",
		"AKIA" + strings.Repeat("A1", 8) + ".":                                 "*.",
		"eyJ" + body + ".eyJ" + body + "." + body:                              "*",
		"Authorization: Bearer " + body:                                        "Authorization: Bearer *",
		"postgres://me:hunter2@db/x":                                           "postgres://me:*@db/x",
		"a -----BEGIN EC PRIVATE KEY-----\nxx\n-----END EC PRIVATE KEY----- b": "a * b",
		"bad \xff byte":                                                        "bad \uFFFD byte",
	} {
		if got := strings.ReplaceAll(Text(text, []string{"own-secret", `say "friend"`}), Mask, "*"); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	image := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	for _, text := range []string{
		"01K5ZC2M0V8Q4T7X9B3N6R1W2Y", "123e4567-e89b-12d3-a456-426614174000", strings.Repeat("9f", 32),
		"task-management-and-other-long-words", "sk-learn-is-a-library-for-python", "the bearer of bad news",
		"http://localhost:8888/users/me@example.com", "tabs\tand\r\nlines 🛒",
		"data:image/png;base64," + base64.StdEncoding.EncodeToString(image),
	} {
		if got := Text(text, nil); got != text {
			t.Errorf("%.80q became %.80q", text, got)
		}
	}
}

func TestCutKeepsWholeCharacters(t *testing.T) {
	for bytes, want := range map[int]string{0: "", 1: "a", 4: "a", 5: "a🛒", 9: "a🛒b"} {
		if got := Cut("a🛒b", bytes); got != want {
			t.Errorf("%d bytes gave %q, want %q", bytes, got, want)
		}
	}
}

func TestWithoutStack(t *testing.T) {
	const message = "TypeError: no milk\nLook at the list."
	for _, frames := range []string{
		"\n    at add (https://x/a.js:1:2)\n    at async run",
		"\nadd@https://x/a.js:1:2\n@https://x/a.js:3:4",
	} {
		if got := WithoutStack(message + frames); got != message {
			t.Errorf("got %q", got)
		}
	}
}
