package toolschema

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func TestPublishedFormAndWhatIsStillChecked(t *testing.T) {
	for _, c := range []struct{ name, schema, published, good, bad, finding string }{
		{name: "none", published: `{"properties":{"tab":1},"type":"object"}`, good: `{"x":1}`},
		{
			name: "alternatives",
			schema: `{"oneOf":[{"properties":{"k":{"const":"a"},"n":{"type":"integer"}},"required":["k","n"]},` +
				`{"properties":{"k":{"const":"b"}},"required":["k"]}]}`,
			published: `{"properties":{"k":{"anyOf":[{"const":"a"},{"const":"b"}]},"n":{"type":"integer"},"tab":1},` +
				`"type":"object"}`,
			good:    `{"k":"a","n":18446744073709551615}`,
			bad:     `{"k":"a"}`,
			finding: `missing property 'n'`,
		},
		{
			name:   "allOf and a reference",
			schema: `{"allOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"properties":{"a":true},"required":["a"]}}}`,
			published: `{"$defs":{"a":{"properties":{"a":true},"required":["a"]}},` +
				`"properties":{"a":{},"tab":1},"required":["a"],"type":"object"}`,
			good:    `{"a":1}`,
			bad:     `{}`,
			finding: `missing property 'a'`,
		},
		{
			name: "remote reference and header mark",
			schema: `{"properties":{"default":{"$ref":"https://example.invalid/s.json","x-mcp-header":"A"},` +
				`"n":{"type":"number","default":{"$ref":"data"}}}}`,
			published: `{"properties":{"default":{},"n":{"default":{"$ref":"data"},"type":"number"},"tab":1},` +
				`"type":"object"}`,
			good:    `{"default":[]}`,
			bad:     `{"n":"1"}`,
			finding: `at '/n': got string, want number`,
		},
		{
			name:      "a pattern that only JavaScript runs",
			schema:    `{"properties":{"a":{"pattern":"^(?!x)"},"tab":{"pattern":"^y"}}}`,
			published: `{"properties":{"a":{"pattern":"^(?!x)"},"tab":{"pattern":"^y"}},"type":"object"}`,
			good:      `{"a":"y"}`,
			bad:       `{"tab":"x"}`,
			finding:   `does not match`,
		},
	} {
		s := Parse([]byte(c.schema))
		if got := string(s.Publish(true, "tab", 1)); s.Problem != nil || got != c.published {
			t.Errorf("%s is published as %s (%v)", c.name, got, s.Problem)
		}
		if err := s.Validate(wire.Tree([]byte(c.good))); err != nil {
			t.Errorf("%s refused %s: %v", c.name, c.good, err)
		}
		err := s.Validate(wire.Tree([]byte(c.bad)))
		if c.bad == "" {
			continue
		}
		if err == nil || !strings.Contains(err.Error(), c.finding) || strings.Contains(err.Error(), "at ''") {
			t.Errorf("%s said of %s: %v", c.name, c.bad, err)
		}
	}
}

func TestProblems(t *testing.T) {
	onDisk := filepath.Join(t.TempDir(), "meta.json")
	if err := os.WriteFile(onDisk, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	// Each definition refers to the next one twice, so expanding the first would take 2^40 steps.
	doubling := `"d40":{}`
	for i := range 40 {
		doubling += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%[2]d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for schema, want := range map[string]string{
		`"text"`:                                           "not a JSON object",
		`{"type":"array"}`:                                 `not "object"`,
		`{"type":["object"]}`:                              `not "object"`,
		`{"required":"a"}`:                                 "not valid JSON Schema",
		`{"properties":{"a":"string"}}`:                    "not valid JSON Schema",
		`{"$ref":"#/nowhere"}`:                             "not valid JSON Schema",
		`{"$schema":"file://` + onDisk + `"}`:              "not valid JSON Schema",
		`{"properties":{"n":{"multipleOf":1e9999999}}}`:    "out of range",
		`{"anyOf":[{"$ref":"#"}]}`:                         "loops",
		`{"properties":{"a b":{}}}`:                        `property name "a b"`,
		`{"$ref":"#/$defs/d0","$defs":{` + doubling + `}}`: "too large",
		strings.Repeat(`{"not":`, 100) + `{}` + strings.Repeat(`}`, 100): "too deeply",
	} {
		if got := Parse([]byte(schema)).Problem; got == nil || !strings.Contains(got.Error(), want) {
			t.Errorf("%.60s gave %v, want %q", schema, got, want)
		}
	}
}

func TestArgumentsThatWouldTakeForEver(t *testing.T) {
	s := Parse([]byte(`{"properties":{"a":{"allOf":[{"$ref":"#"},{"$ref":"#"}]},"n":{"minimum":0}}}`))
	nested := func(depth int) any {
		return wire.Tree([]byte(strings.Repeat(`{"a":`, depth) + `{"n":-1}` + strings.Repeat(`}`, depth)))
	}
	if s.Problem != nil || s.Validate(nested(3)) == nil {
		t.Errorf("a recursive schema is not checked: %v", s.Problem)
	}
	if err := s.Validate(nested(60)); err != nil {
		t.Errorf("deep arguments were not left to the tab: %v", err)
	}
	err := s.Validate(wire.Tree([]byte(`{"n":1E9999999}`)))
	if err == nil || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("a huge number gave %v", err)
	}
}
