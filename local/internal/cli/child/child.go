// Package child runs another program in this one's stead: with its terminal,
// its signals and its exit status, and without its credentials.
package child

import (
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// Command prepares a program. Its environment is ours with the given NAME=value
// entries, and without any setting of ours, so that no list of the secret ones can go stale.
func Command(name string, args []string, env ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isSetting), env...)
	return cmd
}

func isSetting(entry string) bool {
	entry = strings.ToUpper(entry) // Windows ignores the case of names.
	return strings.HasPrefix(entry, "TABWIRE_") || strings.HasPrefix(entry, "SHADOWCLAW_")
}

// Signals catches what would end this process, from now on.
func Signals() <-chan os.Signal {
	// A closed stderr then fails a write, instead of ending us before we have cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	caught := make(chan os.Signal, len(passedOn))
	for _, s := range passedOn {
		if !signal.Ignored(s) { // As under nohup. Catching it would undo that for the child.
			signal.Notify(caught, s)
		}
	}
	return caught
}

// Run runs cmd to its end, passes signals on to it, and returns its exit status as a shell would.
func Run(cmd *exec.Cmd, signals <-chan os.Signal) (int, error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case s := <-signals:
			if !fromTerminal(s) {
				_ = cmd.Process.Signal(s) // It may just have ended.
			}
		case err := <-ended:
			if cmd.ProcessState == nil {
				return 0, err
			}
			if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
				return Status(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}

// Status is the exit status that stands for an end by this signal.
func Status(s os.Signal) int { return 128 + int(s.(syscall.Signal)) }
