package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

// cliReading runs the CLI with this on stdin.
func cliReading(t *testing.T, s *rig.Server, stdin string, args ...string) rig.Run {
	t.Helper()
	command := s.CLICommand(args...)
	command.Stdin = strings.NewReader(stdin)
	return rig.Receive(t, "the CLI to exit", rig.Spawn(t, command))
}

func TestCLIManagesServersAndTheVault(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	const secret = "s3cret-of-the-docs"
	docs := startWhoami(t, "http")

	cliSucceeds(t, s.CLI("vault"), "empty")
	if run := cliFails(t, s.CLI("vault", "set", "key", secret, "--origin", docs.URL), "never an argument"); strings.Contains(run.Stderr, secret) {
		t.Error("the refusal repeats the secret")
	}
	cliFails(t, s.CLI("vault", "set", "key", "--server", "notes"), "--server and --env")
	cliFails(t, cliReading(t, s, "\xff", "vault", "set", "key", "--origin", docs.URL), "UTF-8")
	set := cliSucceeds(t, cliReading(t, s, "\uFEFF"+secret+"\r\n", "vault", "set", "key", "--origin", docs.URL))
	cliSucceeds(t, s.CLI("vault"), set) // The same row, time included.
	if listed := cliSucceeds(t, s.CLI("vault", "list", "--json"), docs.URL); strings.Contains(listed, secret) {
		t.Error("the list has the secret")
	}

	added := cliSucceeds(t, s.CLI("servers", "add", "docs", "--endpoint", docs.URL, "--credential", "key", "--trust", "trusted"))
	if want := "docs|local|local|trusted|1|vault:key|http|" + docs.URL; !strings.Contains(cliCells(added), want) {
		t.Errorf("the CLI printed\n%s\nwant %s", added, want)
	}
	if got := *docs.authorization.Load(); got != "Bearer "+secret {
		t.Errorf("the server was shown %q", got)
	}
	notes := cliSucceeds(t, s.CLI("servers", "add", "notes", "--json", "--tool", "read", "--tool", "write", "--", "notes-server", "--json", ""))
	cliPrints(t, rig.Pick(notes, "transport")+" "+rig.Pick(notes, "toolCount")+" "+rig.Pick(notes, "trust_tier"), "stdio 2 untrusted")
	cliPrints(t, strings.Join(strings.Fields(rig.Pick(notes, "args")), ""), `["--json",""]`)
	cliFails(t, s.CLI("servers", "add", "wrong", "--url", docs.URL), "--endpoint", "names the Tabwire server")
	cliFails(t, s.CLI("servers", "add", "both", "--endpoint", docs.URL, "--", "x"), "either")
	cliSucceeds(t, s.CLI("servers"), "tabs", "docs", "notes-server --json")
	cliSucceeds(t, s.CLI("servers", "sync"), "org-disabled")
	cliSucceeds(t, s.CLI("__complete", "bindings", "add", "anyone", "notes", ""), "read\nwrite\n")

	cliSucceeds(t, s.CLI("servers", "rm", "docs"), "Removed docs.")
	cliFails(t, s.CLI("servers", "rm", "docs"), "`tabwire servers` lists them")
	cliSucceeds(t, s.CLI("vault", "rm", "key"), "Removed key.")
	cliSucceeds(t, s.CLI("vault"), "empty")
}

func TestCLISetsOnlyWhatIsGivenOfAPersona(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	set := func(args ...string) string {
		t.Helper()
		out := cliSucceeds(t, s.CLI(append([]string{"personas", "set", "shopper", "--json"}, args...)...))
		return rig.Pick(out, "name") + "|" + rig.Pick(out, "bootPrompt")
	}
	cliPrints(t, set("--prompt", "Shop."), "shopper|Shop.")
	cliPrints(t, set("--name", "The shopper"), "The shopper|Shop.")
	file := filepath.Join(t.TempDir(), "prompt.txt")
	for _, saved := range []string{"é\nb", "\uFEFFé\r\nb\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00"} {
		if err := os.WriteFile(file, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		cliPrints(t, set("--prompt", ""), "The shopper|")
		cliPrints(t, set("--prompt-file", file), "The shopper|é\nb")
	}
	cliFails(t, cliReading(t, s, strings.Repeat("x", 1<<20+1), "personas", "set", "shopper", "--prompt-file", "-"), "1 MB")
	cliFails(t, s.CLI("personas", "set", "shopper", "--prompt", "a", "--prompt-file", file), "prompt-file")
	cliSucceeds(t, s.CLI("personas", "show", "shopper"), "The shopper", "é\nb\n")
	cliPrints(t, cliCells(cliSucceeds(t, s.CLI("personas"))), "ID|NAME|SERVERS|BOOT PROMPT\nshopper|The shopper|-|é b\n")
	cliSucceeds(t, s.CLI("personas", "rm", "shopper"), "Removed shopper.")
	cliFails(t, s.CLI("personas", "show", "shopper"), "`tabwire personas` lists them")
}

func TestCLIEditsBindingsWithoutWideningThem(t *testing.T) {
	t.Parallel()
	s := rig.Start(t)
	cliSucceeds(t, s.CLI("personas", "set", "p"))
	cliSucceeds(t, s.CLI("servers", "add", "notes", "--tool", "read", "--", "notes-server"))
	shows := func(run rig.Run, rows string) {
		t.Helper()
		cliPrints(t, cliCells(cliSucceeds(t, run)), "SERVER|APPROVAL|TOOLS\n"+rows)
	}
	shows(s.CLI("bindings", "add", "p", "tabs", "a"), "tabs|auto|a\n")
	shows(s.CLI("bindings", "add", "p", "tabs", "--approval", "never"), "tabs|never|a\n")
	shows(s.CLI("bindings", "add", "p", "tabs", "a", "b"), "tabs|never|a b\n")
	saved := cliSucceeds(t, s.CLI("bindings", "p", "--json"))
	cliFails(t, s.CLI("bindings", "rm", "p", "tabs", "a", "c"), `no tool "c"`)
	shows(s.CLI("bindings", "rm", "p", "tabs", "a"), "tabs|never|b\n")
	cliSucceeds(t, s.CLI("bindings", "rm", "p", "tabs", "b"), "no tools")

	s.Admin().Tab(rig.TabOptions{ID: "tab", LoadID: "load", Tools: []rig.Object{{"name": "add"}}})
	cliPrints(t, s.CLI("bindings", "add", "p", "tabs", "add", "ad").Stderr,
		"tabwire: warning: no connected tab offers \"ad\" now; if its page is open, check the name with `tabwire tools`\n")
	cliSucceeds(t, s.CLI("bindings", "rm", "p", "tabs"), "no tools")
	cliFails(t, s.CLI("bindings", "rm", "p", "tabs"), "no binding")
	shows(s.CLI("bindings", "add", "p", "notes", "--approval", "always"), "notes|always|(all)\n")

	cliFails(t, s.CLI("bindings", "rm", "p", "notes", "read"), "has all of notes")
	cliFails(t, s.CLI("bindings", "add", "p", "notes", "write"), "write")
	cliFails(t, s.CLI("bindings", "add", "p", "notes", "--approval", "yes"), "auto, always or never")
	cliFails(t, s.CLI("bindings", "add", "nobody", "notes"), "`tabwire personas` lists them")
	for text, cause := range map[string]string{
		`{"bindings": [{"server_slug": "tabs", "tool_alow": ["a"]}]}`: "tool_alow", `{}`: "missing", ``: "Malformed", `[]`: "must be an object",
	} {
		cliFails(t, cliReading(t, s, text, "bindings", "set", "p", "-"), cause)
	}
	shows(s.CLI("bindings", "p"), "notes|always|(all)\n")
	shows(cliReading(t, s, "\uFEFF"+strings.ReplaceAll(saved, "\n", "\r\n"), "bindings", "set", "p", "-"), "tabs|never|a b\n")
}
