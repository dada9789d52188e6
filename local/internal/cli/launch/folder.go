package launch

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/launchfile"
)

// folder holds one session's files. The launch locks it before creating it, and the system releases the lock
// however the process ends, so a folder that is not locked is abandoned.
type folder struct {
	root, sessionID string
	lock            *flock.Flock
}

func folderOf(root, sessionID string) folder {
	return folder{root, sessionID, flock.New(launchfile.Folder(root, sessionID) + ".lock")}
}

// claimFolder locks the session's folder. It first removes the folders of launches that were killed.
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
		abandoned, _ := other.lock.TryLock()
		if abandoned {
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
	_ = os.Remove(f.lock.Path()) // Another launch may have removed this empty file already.
	return err
}
