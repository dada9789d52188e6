package tools

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
)

// nameLengthMax leaves room for "mcp__tabwire__" in the 64 characters that hosts allow.
const nameLengthMax = 50

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// SafeName replaces the characters that hosts refuse, as they do themselves.
func SafeName(name string) string { return unsafeInName.ReplaceAllString(name, "_") }

// PublicName is the name by which MCP hosts know a tool. If the prefixed name is unsafe, too long or reserved,
// it is cut and ends in a hash of the tool's own name. It does not depend on which other tools there are.
func PublicName(prefix, name string, reserved map[string]bool) string {
	safe := prefix + SafeName(name)
	if safe == prefix+name && len(safe) <= nameLengthMax && !reserved[safe] {
		return safe
	}
	suffix := "_" + nameHash(name)
	return safe[:min(len(safe), nameLengthMax-len(suffix))] + suffix
}

var hashSuffix = regexp.MustCompile(`_([0-9a-f]{8})$`)

func nameHash(name string) string {
	digest := sha256.Sum256([]byte(name))
	return hex.EncodeToString(digest[:4])
}
