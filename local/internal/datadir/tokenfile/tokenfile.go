// Package tokenfile owns the files through which a runner hands its address and
// control token to the CLIs of the same user, ours and ShadowClaw's.
package tokenfile

import (
	"fmt"
	"os"
	"path/filepath"
)

const fileName = "control-token.json"

// File is the content of a token file. Only Token is required.
type File struct {
	Token string `json:"token"`
	// URL is where a program on this machine reaches the runner. ShadowClaw's files have none.
	URL      string `json:"url,omitempty"`
	Port     int    `json:"port,omitempty"`
	BindHost string `json:"bindHost,omitempty"`
	// CreatedAt, in Unix milliseconds, decides which file is tried first. [Publish] sets it.
	CreatedAt    int64  `json:"createdAt,omitempty"`
	CreatedAtISO string `json:"createdAtIso,omitempty"`
}

// tempDir is where ShadowClaw's CLI looks from any working directory.
func tempDir() string { return filepath.Join(os.TempDir(), "shadow-claw") }

func portFileName(port int) string { return fmt.Sprintf("control-token-%d.json", port) }
