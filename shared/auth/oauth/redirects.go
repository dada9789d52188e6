package oauth

import (
	"net/url"
	"slices"
	"strings"
)

const urlBytesMax = 1024

// unsafeSchemes run or fetch something in a browser, rather than hand a URL to an app.
var unsafeSchemes = []string{"javascript", "vbscript", "data", "blob", "file", "filesystem", "about", "view-source", "ftp", "ws", "wss",
	"intent", "googlechrome", "googlechromes", "firefox", "microsoft-edge", "brave", "opera"}

// isSafeRedirect accepts https, http on loopback and, as Cursor needs, an app's own scheme.
func isSafeRedirect(text string) bool {
	u, err := url.Parse(text)
	switch {
	case err != nil || !isPlainURL(text) || u.Scheme == "" || u.User != nil || slices.Contains(unsafeSchemes, u.Scheme):
		return false
	case u.Scheme == "http":
		return isLoopbackHTTP(u)
	case u.Scheme == "https":
		return u.Hostname() != ""
	default: // But not one that wraps a web address, which the page would show as a local app.
		return u.Opaque == "" && !strings.Contains(u.Scheme, "http")
	}
}

// isPlainURL refuses a fragment, and what a browser would read otherwise than we do, or a person misread.
func isPlainURL(text string) bool {
	return len(text) <= urlBytesMax && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '#' || r == '\\' })
}

func isHTTPS(text string) bool { return strings.HasPrefix(text, "https://") && isSafeRedirect(text) }

func isLoopbackHTTP(u *url.URL) bool {
	return u.Scheme == "http" && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname())
}

// redirectMatches is exact, but for the port of a loopback address (RFC 8252, section 7.3).
func redirectMatches(registered, given string) bool {
	return isSafeRedirect(given) && withoutLoopbackPort(registered) == withoutLoopbackPort(given)
}

func withoutLoopbackPort(text string) string {
	if u, err := url.Parse(text); err == nil && isLoopbackHTTP(u) && u.Port() != "" {
		return strings.Replace(text, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
	}
	return text
}
