package child

import (
	"os"
	"os/exec"
	"syscall"
)

var passedOn = []os.Signal{os.Interrupt, syscall.SIGTERM}

// fromTerminal is always true: a console's events reach every process on it.
func fromTerminal(os.Signal) bool { return true }

// Become is [Run], since Windows cannot replace a process.
func Become(cmd *exec.Cmd) (int, error) { return Run(cmd, Signals()) }
