//go:build unix

package privatefile

import (
	"io/fs"
	"os"
	"syscall"
)

// OwnedByCurrentUser reports whether a file belongs to the user who runs this process.
func OwnedByCurrentUser(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
