package tools

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// nameLengthMax leaves room for "mcp__tabwire__" in the 64 characters that hosts allow.
const nameLengthMax = 50

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// SafeName replaces the characters that hosts refuse, as they do themselves.
func SafeName(name string) string { return unsafeInName.ReplaceAllString(name, "_") }

// PublicName is a name that every host accepts. One that had to change ends in
// a hash of the original, so it stays the same as other tools come and go.
func PublicName(prefix, name string, taken map[string]bool) string {
	safe := prefix + SafeName(name)
	public, fits := safe, safe == prefix+name && len(safe) <= nameLengthMax
	for salt := 0; !fits || taken[public]; salt++ {
		suffix := fmt.Sprintf("_%.4x", sha256.Sum256([]byte(name+strings.Repeat("\x00", salt))))
		public, fits = safe[:min(len(safe), nameLengthMax-len(suffix))]+suffix, true
	}
	return public
}
