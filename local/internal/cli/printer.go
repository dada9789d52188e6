package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// printer is the only way out to the terminal. Any web page may have written
// the text, so every method escapes what a terminal would act on.
type printer struct {
	stdout, stderr io.Writer
	wantsJSON      bool
	// err is the first failed write: a result lost to a full disk is a failure.
	err error
}

func (p *printer) write(text string) {
	_, err := io.WriteString(p.stdout, text)
	p.err = cmp.Or(p.err, err)
}

// either prints value under --json, and otherwise calls forPeople.
func (p *printer) either(value any, forPeople func()) {
	if p.wantsJSON {
		p.json(wire.Encode(value))
	} else {
		forPeople()
	}
}

// json indents valid JSON without parsing its values, so numbers keep every
// digit. What it escapes can only be inside a string, where the meaning stays.
func (p *printer) json(raw []byte) {
	var indented bytes.Buffer
	if err := json.Indent(&indented, raw, "", "  "); err != nil {
		p.err = cmp.Or(p.err, err)
		return
	}
	p.write(escape(indented.String(), "\n") + "\n")
}

// value prints a string as its text, and other JSON as JSON.
func (p *printer) value(raw json.RawMessage) {
	var text string
	switch {
	case wire.Absent(raw):
	case json.Unmarshal(raw, &text) == nil:
		text = strings.ReplaceAll(text, "\r\n", "\n")
		p.write(escape(strings.TrimSuffix(text, "\n"), "\n\t") + "\n")
	default:
		p.json(raw)
	}
}

// line prints exactly one line.
func (p *printer) line(format string, args ...any) {
	p.write(escape(fmt.Sprintf(format, args...), "") + "\n")
}

// note prints one line that is not part of the answer.
func (p *printer) note(format string, args ...any) {
	_, _ = fmt.Fprintln(p.stderr, escape(fmt.Sprintf(format, args...), "")) // There is nowhere else to complain.
}

func (p *printer) warn(warnings ...string) {
	for _, warning := range warnings {
		p.note("tabwire: warning: %s", warning)
	}
}

// failure indents the further lines of an error, so that a tab's cannot pass for the cure.
func (p *printer) failure(err error, cure string) {
	prefix := "tabwire: "
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		p.note("%s%s", prefix, strings.ReplaceAll(line, "\t", "  "))
		prefix = "  "
	}
	if cure != "" {
		p.note("%s", cure)
	}
}

// table prints rows in columns, one line each.
func (p *printer) table(rows [][]string) {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(escape(cell, ""), "-")
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t")) // A strings.Builder cannot fail.
	}
	_ = columns.Flush()
	p.write(out.String())
}

// escape spells out control characters, other than those in keep, and the marks
// that reorder or break a line. Bytes that are not UTF-8 become U+FFFD.
func escape(text, keep string) string {
	var out strings.Builder
	for _, r := range text {
		acts := unicode.IsControl(r) || (r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
		if acts && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Widths of table cells, in characters. --json has the whole text.
const (
	labelWidth = 40
	proseWidth = 80
)

// clip fits prose into a table cell.
func clip(text string, width int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return string(runes)
}

func localTime(unixMilli int64) string { return time.UnixMilli(unixMilli).Format(time.DateTime) }
