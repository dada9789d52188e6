//go:build unix

package postgres

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

const (
	nobodyID = 65534

	// inheritedFolderPath is the data folder as an inherited file descriptor. On Linux it lets a child
	// process use the folder without permission to traverse the folders above it.
	inheritedFolderPath = "/proc/self/fd/3"
)

// account is the user that PostgreSQL runs as when the runner is root, since PostgreSQL refuses to run as
// root. A nil account is the current user.
type account struct{ uid, gid uint32 }

// accountFor returns nil unless the runner is root. For root it returns the owner of the cluster's data, or
// the default account if there is no data yet.
func accountFor(clusterDir string) (*account, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	fallback := defaultAccount()
	info, err := os.Stat(filepath.Join(clusterDir, "PG_VERSION"))
	if err != nil {
		return fallback, nil //nolint:nilerr // There is no data yet.
	}
	owner := info.Sys().(*syscall.Stat_t)
	if owner.Uid == 0 {
		return nil, fmt.Errorf("%s belongs to root, and PostgreSQL refuses to run as root: run chown -R %d:%d %q",
			clusterDir, fallback.uid, fallback.gid, clusterDir)
	}
	if owner.Gid == 0 {
		return &account{owner.Uid, fallback.gid}, nil
	}
	return &account{owner.Uid, owner.Gid}, nil
}

// defaultAccount returns the user postgres if it exists, and otherwise the user nobody.
func defaultAccount() *account {
	if u, err := user.Lookup("postgres"); err == nil {
		uid, _ := strconv.ParseUint(u.Uid, 10, 32)
		gid, _ := strconv.ParseUint(u.Gid, 10, 32)
		if uid != 0 && gid != 0 {
			return &account{uint32(uid), uint32(gid)}
		}
	}
	return &account{nobodyID, nobodyID}
}

// apply makes cmd run as the account.
func (a *account) apply(cmd *exec.Cmd) {
	cmd.Dir = "/" // The account may have no access to our working directory.
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if a != nil {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: a.uid, Gid: a.gid}
	}
}

func (a *account) chown(path string) error {
	if a == nil {
		return nil
	}
	return os.Lchown(path, int(a.uid), int(a.gid))
}

// reachablePath returns a path by which the account can reach the data folder. Root's data folder is often
// inside a folder that other users cannot enter, and whose mode we should not change.
func (a *account) reachablePath(dir string) (string, error) {
	if a == nil || a.canEnter(dir) {
		return dir, nil
	}
	if _, err := os.Stat("/proc/self/fd"); err == nil && runtime.GOOS == "linux" {
		return inheritedFolderPath, nil
	}
	blocked := a.outermostBlocked(dir)
	return "", fmt.Errorf(
		"PostgreSQL runs as user %d, who cannot enter %s: run chmod o+x %q, or pass a --data-dir outside it",
		a.uid, blocked, blocked)
}

// outermostBlocked walks up from dir, and returns the last folder that the account cannot enter.
func (a *account) outermostBlocked(dir string) string {
	for {
		parent := filepath.Dir(dir)
		if parent == dir || a.canEnter(parent) {
			return dir
		}
		dir = parent
	}
}

// canEnter tries to enter dir as the account. Reading file modes would miss links and access control lists.
func (a *account) canEnter(dir string) bool {
	return command(context.Background(), a, "/bin/sh", "-c", `cd "$1"`, "sh", dir).Run() == nil
}
