package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// textBytesMax is far above what a server accepts by default.
const textBytesMax = 1 << 20

// readText reads a file that a person wrote, or stdin for -. It decodes by the
// byte order mark, if there is one, and drops the final line ends.
func readText(path string) (string, error) {
	if path == "-" {
		return decodeText(os.Stdin, "stdin")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return decodeText(file, path)
}

func decodeText(from io.Reader, name string) (string, error) {
	decoded := transform.NewReader(from, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, textBytesMax+1))
	if err != nil {
		return "", err
	}
	text := string(data)
	if len(text) > textBytesMax {
		return "", fmt.Errorf("%s is over the limit of %d MB", name, textBytesMax>>20)
	}
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return "", advise(fmt.Errorf("%s is not UTF-8 text", name), "Save it as UTF-8.")
	}
	return strings.TrimRight(text, "\r\n"), nil
}
