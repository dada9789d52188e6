package upstream

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/tabwire/tabwire/shared/base/redact"
)

// Masker hides a server's secret in that server's replies.
type Masker struct{ secret *regexp.Regexp }

// Masker returns a masker that finds the secret with or without a scheme such as Bearer. It also finds the
// secret when it is escaped for JSON, for JSON inside JSON, or for a URL.
func (s Server) Masker() Masker {
	secret := strings.TrimSpace(s.Secret)
	scheme, rest, hasSpace := strings.Cut(secret, " ")
	if hasSpace && (strings.EqualFold(s.Header, "Authorization") || strings.EqualFold(scheme, "Bearer")) {
		secret = strings.TrimSpace(rest)
	}
	if secret == "" {
		return Masker{}
	}
	var pattern strings.Builder
	for _, r := range secret {
		pattern.WriteString(runePattern(r))
	}
	return Masker{regexp.MustCompile(pattern.String())}
}

// runePattern returns a pattern that matches r in any of its escaped forms. No encoder escapes an ASCII
// letter or digit, and matching those literally keeps the search fast.
func runePattern(r rune) string {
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
		inURL += `|\+` // A query string writes a space as +.
	}
	return `(?:(?i:` + inJSON + `|` + inURL + `)|\\*` + regexp.QuoteMeta(string(r)) + `)`
}

// Mask returns the text without the secret.
func (m Masker) Mask(text []byte) []byte {
	if m.secret == nil || !m.secret.Match(text) { // ReplaceAll would copy the text even without a match.
		return text
	}
	return m.secret.ReplaceAllLiteral(text, []byte(redact.Mask))
}
