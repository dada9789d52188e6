package blobs

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tabwire/tabwire/shared/base/privatefile"
)

// disk stores blobs under a folder, which may be a link to another volume.
type disk string

func (d disk) path(parts ...string) string { return filepath.Join(string(d), filepath.Join(parts...)) }

// Location uses an id that is stored in the folder, so that it stays the same when the folder is moved.
func (d disk) Location() (string, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return "", err
	}
	id, err := privatefile.Secret(string(d), "id", rand.Text)
	return "the data folder whose backups/id is " + id, err
}

func (d disk) Put(_ context.Context, folder, name string, content []byte) error {
	if err := os.MkdirAll(d.path(folder), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(d.path(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close(), privatefile.Sync(d.path(folder)), privatefile.Sync(string(d)))
}

func (d disk) Get(_ context.Context, folder, name string, offset int64) (io.ReadCloser, error) {
	file, err := os.Open(d.path(folder, name))
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (d disk) Delete(_ context.Context, folder, name string) error {
	if err := os.Remove(d.path(folder, name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d disk) DeleteFolder(_ context.Context, folder string) error {
	return os.RemoveAll(d.path(folder))
}
