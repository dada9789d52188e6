// Package launchfile owns the files that a launched agent reads: a private
// folder for each session, with its .mcp.json and, where it has any, its keys.
package launchfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tabwire/tabwire/shared/base/privatefile"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	configName = ".mcp.json"
	keysName   = "keys.json"
)

// Folder is where a session's files go. The hash keeps apart ids that differ only in case.
func Folder(root, sessionID string) string {
	return filepath.Join(root, fmt.Sprintf("%s-%.4x", sessionID, sha256.Sum256([]byte(sessionID))))
}

// Write stores a launch's files, and sets its MCPConfigPath. Entries that run
// the CLI are pointed at the program cli, and at the keys.
func Write(root string, launch *wire.Launch, cli string) error {
	if err := wire.CheckID("sessionId", launch.SessionID); err != nil {
		return err
	}
	folder := Folder(root, launch.SessionID)
	for slug, entry := range launch.MCPConfig.Servers {
		if _, needsKeys := entry.Env[wire.EnvLaunchKeys]; needsKeys {
			entry.Command, entry.Env[wire.EnvLaunchKeys] = cli, filepath.Join(folder, keysName)
			launch.MCPConfig.Servers[slug] = entry
		}
		if entry.WouldExpand() {
			return fmt.Errorf("the entry of %s would hold ${, which a host expands: use another folder than %s", slug, root)
		}
	}
	if err := write(folder, launch); err != nil {
		return fmt.Errorf("write the launch's files in %s: %w", folder, err)
	}
	launch.MCPConfigPath = new(filepath.Join(folder, configName))
	return nil
}

func write(folder string, launch *wire.Launch) error {
	parent, err := privatefile.OpenFolder(filepath.Dir(folder))
	if err != nil {
		return err
	}
	defer func() { _ = parent.Close() }()
	own, err := privatefile.OpenFolder(folder)
	if err != nil {
		return err
	}
	defer func() { _ = own.Close() }()
	if launch.Keys != nil {
		if err := privatefile.Replace(own, keysName, wire.Encode(launch.Keys)); err != nil {
			return err
		}
	}
	return privatefile.Replace(own, configName, []byte(wire.Indent(wire.Encode(launch.MCPConfig))+"\n"))
}

// Remove deletes a session's folder, if it is there.
func Remove(root, sessionID string) error {
	if err := wire.CheckID("sessionId", sessionID); err != nil {
		return err
	}
	if info, err := os.Lstat(root); errors.Is(err, fs.ErrNotExist) || (err == nil && !info.IsDir()) {
		return nil // Nothing is written through a link, so nothing is removed through one.
	}
	return os.RemoveAll(Folder(root, sessionID))
}

// Sessions lists the ids that have a folder.
func Sessions(root string) (ids []string) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		name := entry.Name()
		if id := name[:max(strings.LastIndex(name, "-"), 0)]; wire.CheckID("", id) == nil && Folder("", id) == name {
			ids = append(ids, id)
		}
	}
	return ids
}

// ReadKeys reads the file that [wire.EnvLaunchKeys] names.
func ReadKeys(path string) (keys wire.LaunchKeys, err error) {
	content, err := os.ReadFile(path)
	if err == nil {
		err = wire.Decode(content, &keys)
	}
	if err != nil {
		return keys, fmt.Errorf("read the launch's keys, which go when it ends: %w", err)
	}
	return keys, nil
}
