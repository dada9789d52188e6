package rig

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tabwire/tabwire/local/testenv"
)

// These ports are below the range that the system hands out, so one stays free while its server restarts.
const (
	firstPort     = 12000
	lastPort      = 31999
	portsPerBlock = 1000
)

var portsUsed atomic.Int64

// reservePortBlock keeps test binaries that run side by side off each other's ports.
// Each one listens on the first port of a block for as long as it runs.
var reservePortBlock = sync.OnceValues(func() (int, error) {
	for block := firstPort; block < lastPort; block += portsPerBlock {
		if listener, err := listenOn(block); err == nil {
			testenv.AtExit(listener.Close)
			return block, nil
		}
	}
	return 0, errors.New("every block of ports is taken")
})

// FreePort returns a port of loopback that nothing listens on.
func FreePort(t testing.TB) int {
	t.Helper()
	block, err := reservePortBlock()
	if err != nil {
		t.Fatal(err)
	}
	for range portsPerBlock {
		port := block + int(portsUsed.Add(1)%portsPerBlock)
		if isFree(port) {
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}

func isFree(port int) bool {
	// A parallel test's fork would copy the listener, and keep the port busy for a moment after it is closed.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	listener, err := listenOn(port)
	if err != nil {
		return false
	}
	return listener.Close() == nil
}

func listenOn(port int) (net.Listener, error) {
	return net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
}
