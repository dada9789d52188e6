package rig

import (
	"os/exec"
	"testing"
)

// Run is a run of the CLI.
type Run struct {
	Stdout, Stderr string
	Code           int
}

// CLICommand prepares the CLI as the server's user would run it: from some
// other folder, and told nothing about a runner. Lambda cannot be discovered.
func (s *Server) CLICommand(args ...string) *exec.Cmd {
	s.t.Helper()
	command := exec.Command(s.program("local/tabwire"), args...)
	command.Dir, command.Env = s.t.TempDir(), s.Env()
	if s.Stack != nil {
		command.Env = append(command.Env, "TABWIRE_URL="+s.URL, "TABWIRE_CONTROL_TOKEN="+s.Token)
	}
	return command
}

func (s *Server) program(pkg string) string {
	s.t.Helper()
	if s.options.Program != "" {
		return s.options.Program
	}
	return Binary(s.t, pkg)
}

// CLI runs the CLI to its end.
func (s *Server) CLI(args ...string) Run {
	s.t.Helper()
	return Receive(s.t, "the CLI to exit", Spawn(s.t, s.CLICommand(args...)))
}

// Spawn starts a program, and reports its end. It is killed after the test.
func Spawn(t testing.TB, command *exec.Cmd) <-chan Run {
	t.Helper()
	var stdout, stderr output
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Process.Kill() })
	done := make(chan Run, 1)
	go func() {
		_ = command.Wait()
		done <- Run{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
	}()
	return done
}
