package launch

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/launchfile"
)

// folder holds one session's files. Its launch keeps a lock from before the
// folder exists, and the system drops that lock however the process ends.
type folder struct {
	root, sessionID string
	lock            *flock.Flock
}

func folderOf(root, sessionID string) folder {
	return folder{root, sessionID, flock.New(launchfile.Folder(root, sessionID) + ".lock")}
}

// claimFolder also removes the folders of launches that were killed.
func claimFolder(sessionID string) (folder, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return folder{}, err
	}
	root := filepath.Join(cache, "tabwire-launches")
	if err := os.MkdirAll(root, 0o700); err != nil {
		return folder{}, err
	}
	for _, id := range launchfile.Sessions(root) {
		other := folderOf(root, id)
		if abandoned, _ := other.lock.TryLock(); abandoned {
			_ = other.remove() // The next launch tries again.
		}
	}
	own := folderOf(root, sessionID)
	return own, own.lock.Lock()
}

func (f folder) writeLaunch(launch *wire.Launch) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return launchfile.Write(f.root, launch, self)
}

// add puts a file beside those of writeLaunch, and returns its path.
func (f folder) add(name string, content []byte) (string, error) {
	path := filepath.Join(launchfile.Folder(f.root, f.sessionID), name)
	return path, os.WriteFile(path, content, 0o600)
}

func (f folder) remove() error {
	err := errors.Join(launchfile.Remove(f.root, f.sessionID), f.lock.Unlock())
	_ = os.Remove(f.lock.Path()) // It is empty, and another launch may have been first.
	return err
}
