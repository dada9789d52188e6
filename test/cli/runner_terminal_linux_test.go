package cli_test

import (
	"bufio"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestRunnerPrintsAConsoleLinkToATerminal(t *testing.T) {
	t.Parallel()
	keyboard, terminal := rig.OpenTerminal(t)
	s := rig.NewRunner(t, rig.Options{Production: true})
	runner := s.Command()
	runner.Stdout, runner.Stderr = terminal, terminal
	if err := runner.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = runner.Process.Kill()
		_ = runner.Wait()
	})
	links := make(chan string, 1)
	go func() {
		for screen := bufio.NewScanner(keyboard); screen.Scan(); {
			if link, ok := strings.CutPrefix(screen.Text(), "  Console "); ok {
				links <- strings.Fields(link)[0]
			}
		}
	}()
	address, code, _ := strings.Cut(rig.Receive(t, "the console's link", links), "/console#code=")
	s.As(nil).At(address).Post("/oauth/console", rig.Object{"code": code}).Want(200, "admin")
}
