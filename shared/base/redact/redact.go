// Package redact cleans a page's text for a model to read. It removes terminal codes, secrets and stack traces.
package redact

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// Mask stands where a secret was.
const Mask = "[REDACTED]"

// escape is ESC itself, or as JSON text spells it.
const escape = `(?:\x1b|\\u001[bB])`

// terminalCodes is CSI sequences, OSC strings such as titles and links, and two-character escapes.
var terminalCodes = regexp.MustCompile(`(?:` + escape + `\[|\x{9b})[0-?]*[ -/]*[@-~]` +
	`|` + escape + `\][^\x07\x1b\n]{0,1000}?(?:\x07|\\u0007|` + escape + `\\\\?)` +
	`|\x1b[ -/]*[0-~]?`)

// keyShapes lists well-known secrets. Each is tried only where its hint is
// found, since one pattern over all the text would be slow. A pattern's first
// group, if any, is kept. Nothing here matches a plain hash, UUID or ULID.
var keyShapes = []struct {
	hint    string
	pattern *regexp.Regexp
}{
	{wire.DeviceTokenPrefix, word(wire.DeviceTokenPrefix + `[0-9a-f]{64}`)},
	{wire.OAuthSecretPrefix, word(wire.OAuthSecretPrefix + `[0-9a-f]{64}`)},
	{wire.BackupTokenPrefix, word(wire.BackupTokenPrefix + `[0-9A-Z]{26}_[0-9a-f]{64}`)},
	{"sk-", word(`sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})`)},
	{"k_", word(`[sr]k_(?:live|test)_[A-Za-z0-9]{16,}`)},
	{"gh", word(`gh[pousr]_[A-Za-z0-9]{30,}`)},
	{"github_pat_", word(`github_pat_\w{30,}`)},
	{"glpat-", word(`glpat-[\w-]{20,}`)},
	{"npm_", word(`npm_[A-Za-z0-9]{36}`)},
	{"xox", word(`xox[abeprs]-[A-Za-z0-9-]{10,}`)},
	{"IA", outsideBase64(`A[KS]IA[A-Z0-9]{16}\b`)},
	{"AIza", outsideBase64(`AIza[\w-]{35}`)},
	{"eyJ", word(`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`)},
	{"earer ", regexp.MustCompile(`([Bb]earer )[\w.~+/-]{20,}=*`)},
	{"@", regexp.MustCompile(`(://[^\s:/@"]{0,100}:)[^\s/@"]{1,200}(@)`)},
	{"PRIVATE KEY", regexp.MustCompile(
		`-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$)`)},
}

// word matches a pattern that starts a word, also after an escape such as \n or %3D.
func word(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^A-Za-z0-9-]|\\[nrt]|%[0-9A-Fa-f]{2})(?:` + pattern + `)`)
}

// outsideBase64 is [word] for a pattern that an image could contain by chance.
func outsideBase64(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\w+/-]|\\[nrt])(?:` + pattern + `)`)
}

// Text strips terminal codes, and masks well-known keys and the given secrets.
func Text(text string, secrets []string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if strings.ContainsAny(text, "\x1b\u009b") || strings.Contains(text, `\u001`) {
		text = terminalCodes.ReplaceAllString(text, "") // These go first, as they could split a secret.
	}
	for _, secret := range secrets {
		inJSON := wire.Encode(secret)
		text = strings.ReplaceAll(strings.ReplaceAll(text, secret, Mask), string(inJSON[1:len(inJSON)-1]), Mask)
	}
	for _, shape := range keyShapes {
		if strings.Contains(text, shape.hint) {
			text = shape.pattern.ReplaceAllString(text, "${1}"+Mask+"${2}")
		}
	}
	return text
}

// JSON applies [Text] to every string and key.
func JSON(raw json.RawMessage, secrets []string) json.RawMessage {
	return wire.Encode(tree(wire.Tree(raw), secrets))
}

func tree(value any, secrets []string) any {
	switch value := value.(type) {
	case string:
		return Text(value, secrets)
	case []any:
		for i, item := range value {
			value[i] = tree(item, secrets)
		}
	case map[string]any:
		clean := make(map[string]any, len(value))
		for key, item := range value {
			clean[Text(key, secrets)] = tree(item, secrets)
		}
		return clean
	}
	return value
}

// Cut returns the start of a text: at most so many bytes, and whole characters.
func Cut(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	for bytes > 0 && !utf8.RuneStart(text[bytes]) {
		bytes--
	}
	return text[:bytes]
}

// stackFrame is a line of a stack trace as Chromium writes it, or Firefox and Safari.
var stackFrame = regexp.MustCompile(`(?m)\r?\n(?:[ \t]+at \S.*|\S*@\S+:\d+:\d+\r?$)`)

// WithoutStack leaves the message of an error.
func WithoutStack(text string) string { return stackFrame.ReplaceAllString(text, "") }
