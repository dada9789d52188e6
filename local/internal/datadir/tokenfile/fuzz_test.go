package tokenfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

func FuzzAFileIsSkippedOrHasATokenFitForAHeader(f *testing.F) {
	for _, seed := range []string{
		`{"token":" a ","url":"http://127.0.0.1:1"}`, "\uFEFF" + `{"token":"a","createdAt":5}`,
		`{"token":"a\r\nb"}`, `{"token":1}`, `null`,
	} {
		f.Add([]byte(seed))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		readBack := func(content []byte) []File {
			if err := os.WriteFile(filepath.Join(dir, fileName), content, 0o600); err != nil {
				t.Fatal(err)
			}
			return In(dir)
		}
		for _, file := range readBack(content) {
			if file.Token == "" || file.Token != strings.TrimSpace(file.Token) ||
				strings.ContainsFunc(file.Token, unicode.IsControl) {
				t.Errorf("the token is %q", file.Token)
			}
			written, _ := json.Marshal(file)
			if again := readBack(written); len(written) <= fileBytesMax && (len(again) != 1 || again[0] != file) {
				t.Errorf("%+v came back as %+v", file, again)
			}
		}
	})
}
