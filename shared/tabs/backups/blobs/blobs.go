// Package blobs owns where the bytes of backups are kept: a runner's data folder, or S3.
// Every name here is one that the server made up, never a tab's.
package blobs

import (
	"path/filepath"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/tabs/backups"
)

// Open touches nothing yet. It returns nil where there is neither a bucket nor a data folder.
func Open(settings config.Config) backups.Store {
	switch {
	case settings.BackupBucket != "":
		return newBucket(settings.BackupBucket)
	case settings.Platform.KeepsFiles() && settings.DataDir != "":
		return disk(filepath.Join(settings.DataDir, "backups"))
	}
	return nil
}
