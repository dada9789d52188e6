package wire

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tabwire/tabwire/shared/base/fault"
)

// NameBytesMax bounds ids, labels, action names and keys.
const NameBytesMax = 256

// CheckName refuses a name that is too long, or that a text column cannot hold.
func CheckName(field, value string) error {
	if len(value) > NameBytesMax {
		return fault.BadRequest.New("%s is %d bytes long; the limit is %d", field, len(value), NameBytesMax)
	}
	if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
		return fault.BadRequest.New("%s must be UTF-8 text with no NUL character", field)
	}
	return nil
}

var (
	idPattern   = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,99}$`)
	peerPattern = regexp.MustCompile(`^[A-Za-z0-9]+([ _-][A-Za-z0-9]+)*$`)
	slugPattern = regexp.MustCompile(`^[a-z0-9]+([_-][a-z0-9]+)*$`)
)

// CheckID refuses an id of a session, persona or vault entry that would not be safe in a path or a URL.
func CheckID(field, value string) error {
	if !idPattern.MatchString(value) {
		return fault.BadRequest.New("%s must be 1 to 100 letters, digits, _ and -, and start with a letter or digit",
			field)
	}
	return nil
}

// CheckSlug refuses a server's name that could be misread in a scope, or in a host's mcp__server__tool.
func CheckSlug(field, value string) error {
	if len(value) > 64 || !slugPattern.MatchString(value) {
		return fault.BadRequest.New("%s must be 1 to 64 lower-case letters and digits, with single - or _ between them",
			field)
	}
	return nil
}

// CheckPeerID refuses an id that PeerJS would, or that is too long to be part of a client id.
func CheckPeerID(field, value string) error {
	if len(value) > 128 || !peerPattern.MatchString(value) {
		return fault.BadRequest.New("%s must be 1 to 128 letters and digits, with a single -, _ or space between them",
			field)
	}
	return nil
}
