//go:build !unix

package privatefile

import "io/fs"

// OwnedByCurrentUser is always true on Windows, where each user has a temp folder of their own.
func OwnedByCurrentUser(fs.FileInfo) bool { return true }
