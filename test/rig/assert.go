package rig

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

// WantNoFile fails the test if anything is at the path.
func WantNoFile(t testing.TB, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is there: %v", path, err)
	}
}

// WantNoneIn fails the test for each part that is in the text.
func WantNoneIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("found %q in %.2000s", part, text)
		}
	}
}

// FileText returns a file's content, without the space around it.
func FileText(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(content))
}

// WantIn stops the test unless the text has every part. It returns the text.
func WantIn(t testing.TB, text string, parts ...string) string {
	t.Helper()
	if !ContainsAll(text, parts...) {
		t.Fatalf("got %.1000s, want %q in it", text, parts)
	}
	return text
}

// ContainsAll reports whether the text has every part.
func ContainsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// ContainsAny reports whether the text has one of the parts.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
