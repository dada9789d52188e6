package rig

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

func WantNoFile(t testing.TB, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is there: %v", path, err)
	}
}

func WantNoneIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("found %q in %.2000s", part, text)
		}
	}
}

func FileText(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(content))
}

func WantIn(t testing.TB, text string, parts ...string) string {
	t.Helper()
	if !ContainsAll(text, parts...) {
		t.Fatalf("got %.1000s, want %q in it", text, parts)
	}
	return text
}

func ContainsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
