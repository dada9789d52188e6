package mcphosts

import (
	"os"
	"strings"
	"testing"
)

func TestTheDocsGiveTheSameLines(t *testing.T) {
	page, err := os.ReadFile("../../docs/connect.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, guide := range Guides("http://127.0.0.1:8888").Hosts {
		if !strings.Contains(string(page), guide.HTTP.Text) {
			t.Errorf("docs/connect.md lacks the line for %s: %s", guide.Name, guide.HTTP.Text)
		}
	}
}

func TestLinesForARemoteServerLogInAndQuoteItsURL(t *testing.T) {
	guide := Guides("https://tabs.example.com/a&b's").Hosts[0]
	const quoted = `'https://tabs.example.com/a&b'\''s`
	if want := "claude mcp add --transport http tabwire " + quoted + "/mcp'"; guide.HTTP.Text != want {
		t.Errorf("got %s, want %s", guide.HTTP.Text, want)
	}
	if want := "tabwire login --url " + quoted + "'\ntabwire mcp config claude-code --url " + quoted + "'"; guide.Stdio.Text != want {
		t.Errorf("got %s, want %s", guide.Stdio.Text, want)
	}
}
