package oauth

import (
	"net/url"
	"slices"
	"strings"
)

const urlBytesMax = 1024

// unsafeSchemes run or fetch something in a browser, rather than hand a URL to an app.
var unsafeSchemes = []string{
	"javascript", "vbscript", "data", "blob", "file", "filesystem", "about", "view-source", "ftp", "ws", "wss",
	"intent", "googlechrome", "googlechromes", "firefox", "microsoft-edge", "brave", "opera",
}

// isSafeRedirect accepts https, http on loopback, and an app's own scheme, which Cursor needs.
func isSafeRedirect(text string) bool {
	u, err := url.Parse(text)
	if err != nil || !isPlainURL(text) {
		return false
	}
	if u.Scheme == "" || u.User != nil || slices.Contains(unsafeSchemes, u.Scheme) {
		return false
	}
	switch u.Scheme {
	case "http":
		return isLoopbackHTTP(u)
	case "https":
		return u.Hostname() != ""
	default:
		// Refuse a scheme that wraps a web address, since the login page would present it as a local app.
		return u.Opaque == "" && !strings.Contains(u.Scheme, "http")
	}
}

// isPlainURL refuses a long URL, a fragment, and any character that a browser parses differently from us or
// that a person could misread.
func isPlainURL(text string) bool {
	forbidden := func(r rune) bool { return r <= ' ' || r > '~' || r == '#' || r == '\\' }
	return len(text) <= urlBytesMax && !strings.ContainsFunc(text, forbidden)
}

func isHTTPS(text string) bool { return strings.HasPrefix(text, "https://") && isSafeRedirect(text) }

func isLoopbackHTTP(u *url.URL) bool {
	return u.Scheme == "http" && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname())
}

// redirectMatches compares URIs exactly, except for the port of a loopback address (RFC 8252, section 7.3).
func redirectMatches(registered, given string) bool {
	return isSafeRedirect(given) && withoutLoopbackPort(registered) == withoutLoopbackPort(given)
}

func withoutLoopbackPort(text string) string {
	if u, err := url.Parse(text); err == nil && isLoopbackHTTP(u) && u.Port() != "" {
		return strings.Replace(text, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
	}
	return text
}
