// Package blobs owns where the bytes of backups are kept: a runner's data folder, or S3.
// Every name here is one that the server made up, never a tab's.
package blobs

import (
	"context"
	"io"
	"path/filepath"

	"github.com/tabwire/tabwire/shared/base/config"
)

// Store keeps blobs in folders. A blob is written once.
type Store interface {
	// Location is the same for two stores exactly if they hold the same blobs.
	Location() (string, error)
	// Put returns once the blob would survive a crash.
	Put(ctx context.Context, folder, name string, content []byte) error
	// Get reads a blob from an offset to its end.
	Get(ctx context.Context, folder, name string, offset int64) (io.ReadCloser, error)
	// Delete and DeleteFolder succeed if there is nothing to delete.
	Delete(ctx context.Context, folder, name string) error
	DeleteFolder(ctx context.Context, folder string) error
}

// Open touches nothing yet. It returns nil where there is neither a bucket nor a data folder.
func Open(settings config.Config) Store {
	switch {
	case settings.BackupBucket != "":
		return newBucket(settings.BackupBucket)
	case settings.Platform.KeepsFiles() && settings.DataDir != "":
		return disk(filepath.Join(settings.DataDir, "backups"))
	}
	return nil
}
