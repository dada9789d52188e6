// Package privatefile owns writing secrets to files that only this user can read.
package privatefile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
)

// OpenFolder makes or opens a folder whose name another user could have taken first, and closes it to all others.
func OpenFolder(dir string) (*os.Root, error) {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	checked, err := os.Lstat(dir)
	switch {
	case err != nil:
		return nil, err
	case checked.Mode()&fs.ModeSymlink != 0:
		return nil, errors.New("it is a symbolic link")
	case !checked.IsDir():
		return nil, errors.New("it is not a folder")
	case !Ours(checked):
		return nil, errors.New("it belongs to another user")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	if opened, err := root.Stat("."); err != nil || !os.SameFile(checked, opened) {
		return nil, errors.Join(errors.New("it was replaced while being opened"), root.Close())
	}
	if err := root.Chmod(".", 0o700); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return root, nil
}

// Replace renames a new file over the old one, so a reader never sees half of
// it, and neither the old mode nor a link in its place has any effect.
func Replace(root *os.Root, name string, content []byte) error {
	draft := "." + name + "." + rand.Text()
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		return errors.Join(err, root.Remove(draft))
	}
	return nil
}
