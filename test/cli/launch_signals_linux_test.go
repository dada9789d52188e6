package cli_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestLaunchPassesOnSignals(t *testing.T) {
	t.Parallel()
	s := withShopper(t, startRunner(t))
	agent := launchWaiting(t, s, func(c *exec.Cmd) { c.SysProcAttr = &syscall.SysProcAttr{Setsid: true} })
	_ = agent.command.Process.Signal(os.Interrupt)
	agent.says("interrupted")
	_ = agent.command.Process.Signal(syscall.SIGTERM)
	if status := agent.exits(); status != 42 {
		t.Errorf("exit status %d, want the agent's 42", status)
	}
	wantTornDown(t, s, 1)
}

func TestLaunchDoesNotDoubleCtrlC(t *testing.T) {
	t.Parallel()
	s := withShopper(t, startRunner(t))
	keyboard, terminal := rig.OpenTerminal(t)
	agent := launchWaiting(t, s, func(c *exec.Cmd) {
		c.ExtraFiles, c.SysProcAttr = []*os.File{terminal}, &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3}
	})
	// Stopped, the launch meets its copy only after the agent's, so that the two cannot merge.
	_ = agent.command.Process.Signal(syscall.SIGSTOP)
	if _, err := keyboard.WriteString("\x03"); err != nil {
		t.Fatal(err)
	}
	agent.says("interrupted")
	_ = agent.command.Process.Signal(syscall.SIGCONT)
	_ = agent.command.Process.Signal(syscall.SIGTERM)
	status, output := agent.exits(), rig.FileText(t, agent.output)
	if status != 42 || strings.Count(output, "interrupted") != 1 {
		t.Errorf("exit status %d, after\n%s", status, output)
	}
	wantTornDown(t, s, 1)
}
