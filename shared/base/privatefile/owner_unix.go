//go:build unix

package privatefile

import (
	"io/fs"
	"os"
	"syscall"
)

// Ours reports whether a file belongs to the user who runs this process.
func Ours(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
