package launch

import (
	"os"
	"os/exec"
	"syscall"
)

var forwardedSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// sentByTerminal is always true: a console's events reach every process on it.
func sentByTerminal(os.Signal) bool { return true }

// replaceProcess runs cmd as a child, since Windows cannot replace a process.
func replaceProcess(cmd *exec.Cmd) (int, error) { return runChild(cmd, catchSignals()) }
