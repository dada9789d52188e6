//go:build unix

package direct

import "syscall"

// makeFilesPrivate sets the umask so that new files are private, until undo is called. Changing a socket's
// mode after creating it would leave it open to others for a moment.
func makeFilesPrivate() (undo func()) {
	before := syscall.Umask(0o177)
	return func() { syscall.Umask(before) }
}
