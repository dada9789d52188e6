package direct

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/tabwire/tabwire/shared/base/privatefile"
)

const (
	socketName = "webrtc-ipc.sock"
	// socketPathMax is macOS's limit, which is the lowest.
	socketPathMax = 103
)

// Socket is where a listener serves the user's other runs of the CLI.
type Socket struct {
	// Path is the socket's file.
	Path     string
	listener *net.UnixListener
}

// OpenSocket takes the folder's socket, unless a live listener has it.
func OpenSocket(ctx context.Context, folder string) (*Socket, error) {
	s := &Socket{Path: filepath.Join(folder, socketName)}
	if file, err := os.Lstat(s.Path); err == nil {
		if file.Mode()&fs.ModeSocket == 0 || !privatefile.Ours(file) {
			return nil, fmt.Errorf("%s is in the way: it is not a socket of this user", s.Path)
		}
		if conn, err := dialSocket(ctx, folder); err == nil {
			return nil, errors.Join(fmt.Errorf("another listener serves %s", s.Path), conn.Close())
		}
		if err := os.Remove(s.Path); err != nil {
			return nil, err
		}
	}
	err := byShortPath(folder, func(path string) (err error) {
		defer makeFilesPrivate()()
		s.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path})
		return err
	})
	if err != nil {
		return nil, err
	}
	s.listener.SetUnlinkOnClose(false) // The short path may be gone.
	return s, nil
}

// Close removes the socket.
func (s *Socket) Close() {
	_ = os.Remove(s.Path) // Failing that, it is stale.
	_ = s.listener.Close()
}

func dialSocket(ctx context.Context, folder string) (conn net.Conn, err error) {
	file, err := os.Lstat(filepath.Join(folder, socketName))
	if err != nil {
		return nil, err
	}
	if !privatefile.Ours(file) {
		return nil, errors.New("the socket belongs to another user")
	}
	err = byShortPath(folder, func(path string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	return conn, err
}

// byShortPath gives use a path to the socket that fits in an address, through a temporary link if need be.
func byShortPath(folder string, use func(path string) error) error {
	if path := filepath.Join(folder, socketName); len(path) <= socketPathMax {
		return use(path)
	}
	temporary, err := os.MkdirTemp("", "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporary)
	link := filepath.Join(temporary, "d")
	path := filepath.Join(link, socketName)
	if len(path) > socketPathMax || os.Symlink(folder, link) != nil {
		return fmt.Errorf("a socket's path may have %d bytes, so %s is too long: choose a shorter --cache-dir", socketPathMax, folder)
	}
	return use(path)
}
