package server

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"
)

const (
	// SessionHeader carries the id of a session, in the legacy era.
	SessionHeader = "Mcp-Session-Id"
	// VersionHeader names the version of a message.
	VersionHeader = "Mcp-Protocol-Version"

	encodedPrefix, encodedSuffix = "=?base64?", "?="
)

// CheckRouting refuses Mcp-Method and Mcp-Name headers that disagree with a message's method, and its params.name or params.uri.
func CheckRouting(header http.Header, method, name, uri string) error {
	return checkRouting(header, method, name, uri, false)
}

func checkRouting(header http.Header, method, name, uri string, required bool) error {
	err := repeats(header, "Mcp-Method", method, required)
	switch method {
	case "tools/call", "prompts/get":
		return cmp.Or(err, repeats(header, "Mcp-Name", name, required))
	case "resources/read":
		return cmp.Or(err, repeats(header, "Mcp-Name", uri, required))
	}
	return err
}

// repeats refuses a routing header that says something other than the body.
func repeats(header http.Header, name, inBody string, required bool) error {
	switch value := decodeHeader(header.Get(name)); {
	case value == inBody || (value == "" && !required):
		return nil
	case value == "":
		return errorf(codeHeaderMismatch, "The %s header is missing"+lenientHint, name)
	default:
		return errorf(codeHeaderMismatch, "The %s header differs from the body", name)
	}
}

// EncodeHeader wraps text that a header would not carry unchanged.
func EncodeHeader(text string) string {
	if text != strings.TrimSpace(text) || strings.HasPrefix(text, encodedPrefix) ||
		strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(text)) + encodedSuffix
	}
	return text
}

func decodeHeader(value string) string {
	if encoded, ok := strings.CutPrefix(value, encodedPrefix); ok && strings.HasSuffix(encoded, encodedSuffix) {
		if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, encodedSuffix)); err == nil {
			return string(decoded)
		}
	}
	return value
}
