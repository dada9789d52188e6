//go:build unix

package postgres

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// watcherScript waits for the end of its input, which comes when the runner dies
// in any way, and then interrupts its own process group. It does so twice,
// because a program that is just starting can miss the signal.
const watcherScript = `trap '' INT; read -r line; kill -s INT 0; sleep 1; kill -s INT 0`

// startTiedToRunner starts cmd so that it ends when the runner does. Call release once cmd has exited.
//
// The command shares a new process group with a shell that runs watcherScript. Signals for the runner's
// group, such as Ctrl-C, reach neither of them. The watcher signals its own group, so it needs no process
// id, which might have been reused by then.
func startTiedToRunner(cmd *exec.Cmd, dir string, lock *serverLock) (release func(), err error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()

	watcher := exec.Command("/bin/sh", "-c", watcherScript, "tabwire-watcher")
	watcher.Dir = cmd.Dir
	watcher.Env = cmd.Env
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watcher.StdinPipe(); err != nil { // The pipe stays open until Wait.
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, fmt.Errorf("start its watcher: %w", err)
	}
	release = func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}

	cmd.SysProcAttr.Setpgid = true
	cmd.SysProcAttr.Pgid = watcher.Process.Pid
	cmd.ExtraFiles = []*os.File{folder, lock.File} // The first is inheritedFolderPath.
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}
	lock.recordPID(cmd.Process.Pid)
	return release, nil
}

func (p *process) interrupt() {
	_ = p.cmd.Process.Signal(os.Interrupt) // This fails only if the process has just exited.
}
