package browser_test

import (
	"bufio"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

func TestBackupOnATerminalShowsProgressAndAsks_long(t *testing.T) {
	t.Parallel()
	s := newKillableStage(t)
	uploads := s.gatedProxy("/upload")
	page := s.openWithBackups(uploads.url)
	page.writeFiles(rig.Object{"clip\x1b": 4 << 20})
	saved := page.files()

	keyboard, terminal := rig.OpenTerminal(t)
	screen := bufio.NewReader(keyboard)
	shows := func(text string) {
		t.Helper()
		shown := make(chan string, 1)
		go func() {
			var seen strings.Builder
			for next, err := screen.ReadByte(); err == nil; next, err = screen.ReadByte() {
				seen.WriteByte(next)
				if strings.HasSuffix(seen.String(), text) {
					break
				}
			}
			shown <- seen.String()
		}()
		rig.WantIn(t, rig.Receive(t, "the terminal to show "+text, shown), text)
	}
	start := func(args ...string) {
		command := s.CLICommand(args...)
		command.Stdin, command.Stdout, command.Stderr = terminal, terminal, terminal
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	}

	start("backup")
	uploads.next() <- nil
	last := uploads.next()
	shows(` 50%  2.0 MB of 4.0 MB  clip\u001b`)
	s.Kill()
	s.Restart()
	last <- nil
	shows("1 file, 4.0 MB.")
	id := s.Admin().Get("/api/backup/list").Want(200).Get("backups.0.id")

	start("backup", "download", id)
	shows(" 50%")
	shows("Downloaded to " + id)

	page.writeFiles(rig.Object{"clip\x1b": "edited"})
	answer := func(typed, outcome string) {
		start("backup", "restore", id)
		shows("[y/N] ")
		if _, err := keyboard.WriteString(typed); err != nil {
			t.Fatal(err)
		}
		shows(outcome)
	}
	answer("\n", "nothing was restored")
	wantFiles(t, page.files(), fileSums{"clip\x1b": sumOfText("edited")})
	answer("y\n", "Restored backup")
	wantFiles(t, page.files(), saved)
}
