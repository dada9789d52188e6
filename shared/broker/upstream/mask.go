package upstream

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/tabwire/tabwire/shared/base/redact"
)

// Masker hides a server's secret in what that server says.
type Masker struct{ secret *regexp.Regexp }

// Masker finds the secret with or without a scheme such as Bearer, and however
// JSON, JSON inside JSON or a URL escapes it.
func (s Server) Masker() Masker {
	secret := strings.TrimSpace(s.Secret)
	if scheme, rest, ok := strings.Cut(secret, " "); ok && (strings.EqualFold(s.Header, "Authorization") || strings.EqualFold(scheme, "Bearer")) {
		secret = strings.TrimSpace(rest)
	}
	if secret == "" {
		return Masker{}
	}
	var pattern strings.Builder
	for _, r := range secret {
		pattern.WriteString(spellings(r))
	}
	return Masker{regexp.MustCompile(pattern.String())}
}

// spellings is a pattern for one character. No encoder escapes a plain letter
// or digit, and leaving those literal keeps the search fast.
func spellings(r rune) string {
	if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return string(r)
	}
	var inJSON, inURL string
	for _, unit := range utf16.AppendRune(nil, r) {
		inJSON += fmt.Sprintf(`\\+u%04x`, unit)
	}
	for _, b := range []byte(string(r)) {
		inURL += fmt.Sprintf(`%%%02x`, b)
	}
	if r == ' ' {
		inURL += `|\+` // As a query spells it.
	}
	return `(?:(?i:` + inJSON + `|` + inURL + `)|\\*` + regexp.QuoteMeta(string(r)) + `)`
}

// Mask returns the text without the secret.
func (m Masker) Mask(text []byte) []byte {
	if m.secret == nil || !m.secret.Match(text) { // Replacing copies even what it leaves alone.
		return text
	}
	return m.secret.ReplaceAllLiteral(text, []byte(redact.Mask))
}
