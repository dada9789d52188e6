//go:build !unix

package privatefile

import "io/fs"

// Ours is always true on Windows, where each user has a temp folder of their own.
func Ours(fs.FileInfo) bool { return true }
