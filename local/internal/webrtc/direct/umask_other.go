//go:build !unix

package direct

// makeFilesPrivate has nothing to do where a file inherits its folder's rights.
func makeFilesPrivate() (undo func()) { return func() {} }
