//go:build !unix

package direct

// makeFilesPrivate does nothing on Windows, where a file inherits its folder's permissions.
func makeFilesPrivate() (undo func()) { return func() {} }
