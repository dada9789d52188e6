package rig

import (
	"strings"
	"testing"
)

// WantSuccess returns the stdout of a run that must have succeeded, and printed each text.
func WantSuccess(t testing.TB, run Run, texts ...string) string {
	t.Helper()
	WantExit(t, run, 0, run.Stdout, texts)
	return run.Stdout
}

// WantFailure is for a run that must have failed, with each text on stderr.
func WantFailure(t testing.TB, run Run, texts ...string) Run {
	t.Helper()
	WantExit(t, run, 1, run.Stderr, texts)
	return run
}

// WantExit stops the test unless the run had the exit code, and the output has each text.
func WantExit(t testing.TB, run Run, code int, output string, texts []string) {
	t.Helper()
	if run.Code != code {
		t.Fatalf("exit status %d, want %d\nstdout: %s\nstderr: %s", run.Code, code, run.Stdout, run.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Fatalf("the output lacks %q\nstdout: %s\nstderr: %s", text, run.Stdout, run.Stderr)
		}
	}
}

// CLIWithEnv runs the CLI with more variables.
func CLIWithEnv(t testing.TB, s *Server, env []string, args ...string) Run {
	t.Helper()
	command := s.CLICommand(args...)
	command.Env = append(command.Env, env...)
	return Receive(t, "the CLI to exit", Spawn(t, command))
}

// WantText fails the test unless the two texts are equal.
func WantText(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// AwaitOutput waits for the server to print a text.
func AwaitOutput(t testing.TB, s *Server, text string) {
	t.Helper()
	Eventually(t, "the server to print "+text, func() bool { return strings.Contains(s.Output(), text) })
}

// WantRefusalToStart starts the runner, which must exit at once and name each cause.
func WantRefusalToStart(t testing.TB, s *Server, causes ...string) Run {
	t.Helper()
	run := Receive(t, "the runner to exit", Spawn(t, s.Command()))
	if run.Code != 1 || !ContainsAll(run.Stderr, causes...) {
		t.Errorf("the runner exited with %d and %q, want 1 and %q", run.Code, run.Stderr, causes)
	}
	return run
}
