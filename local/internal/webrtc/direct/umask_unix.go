//go:build unix

package direct

import "syscall"

// makeFilesPrivate holds until undo. A socket that got its mode after it was made would be open for a moment.
func makeFilesPrivate() (undo func()) {
	before := syscall.Umask(0o177)
	return func() { syscall.Umask(before) }
}
