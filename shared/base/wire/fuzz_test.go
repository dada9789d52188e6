package wire

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/tabwire/tabwire/shared/base/fault"
)

func addJSON(f *testing.F) {
	for _, seed := range []string{
		`{"clientId":"a","action":"b","args":{"x":[1,2.50,"\n,{"]},"timeoutMs":5}`,
		"{\r\n\"a\": \"\\\"[\"\n}", `[1, {"a":[]}, null, "x"]`,
		`{"CLIENTID":"a","clientId":"b"}`, `{"timeoutMs":1e99}`, `{"wait":"no"}`, `[1,2`, `null`, "\"\xff\"", ``,
	} {
		f.Add([]byte(seed))
	}
}

func isJSON(data []byte) bool { return json.Valid(data) && utf8.Valid(data) }

func FuzzDecodeAgreesWithEncodingJSON(f *testing.F) {
	addJSON(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want CommandRequest
		err := Decode(bytes.Clone(data), &got)
		acceptable := json.Unmarshal(data, &want) == nil && utf8.Valid(data)
		if acceptable != (err == nil) {
			t.Fatalf("got %v, but acceptable is %v", err, acceptable)
		}
		if err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if err != nil && !fault.BadRequest.Is(err) {
			t.Errorf("the sender is not told the cause: %v", err)
		}
	})
}

func FuzzElementsAreTheStartOfTheArray(f *testing.F) {
	const limit = 2
	addJSON(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		if !isJSON(data) {
			return
		}
		var all []json.RawMessage
		isArray := json.Unmarshal(data, &all) == nil
		got, err := Elements("field", bytes.TrimSpace(data), limit)
		want := all[:min(len(all), limit+1)]
		if isArray != (err == nil) || (len(got)+len(want) > 0 && !reflect.DeepEqual(got, want)) {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	})
}

func FuzzEnvelopeIsOneLineWithTheSameArguments(f *testing.F) {
	addJSON(f)
	f.Fuzz(func(t *testing.T, args []byte) {
		if !isJSON(args) {
			return
		}
		line := Execute{CommandID: "id", Action: string(args)}.Envelope(args)
		var got struct {
			Payload struct {
				Action string
				Args   json.RawMessage
			}
		}
		if err := json.Unmarshal(line, &got); err != nil || bytes.ContainsAny(line, "\r\n") {
			t.Fatalf("%q is not one line of JSON: %v", line, err)
		}
		if got.Payload.Action != string(args) || !reflect.DeepEqual(Tree(got.Payload.Args), Tree(args)) {
			t.Errorf("%q does not hold the arguments %q", line, args)
		}
	})
}

func FuzzRenderingKeepsTheValue(f *testing.F) {
	addJSON(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		if !isJSON(data) || Tree(data) == nil {
			return
		}
		indented := json.RawMessage(Indent(data))
		if !reflect.DeepEqual(Tree(Canonical(data)), Tree(data)) || !bytes.Equal(Canonical(indented), Canonical(data)) {
			t.Errorf("got %s and %s", Canonical(data), indented)
		}
	})
}

// If crafted JSON could make TreeBytes miss values, a request could use memory that no budget accounts for.
func FuzzTreeBytesCountsEveryValueAndNoText(f *testing.F) {
	addJSON(f)
	f.Add([]byte(`["\\",[[{"\"":{}}]],"\\\"",0]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		estimate := TreeBytes(data)
		if !isJSON(data) {
			return
		}
		values, deepest := measure(Tree(data))
		if least := (values-1)*64 + deepest*2048; estimate < least {
			t.Errorf("%d bytes for %d values, %d deep; want at least %d", estimate, values, deepest, least)
		}
		if quoted := TreeBytes(Encode(string(data))); quoted != 0 {
			t.Errorf("the same text in a string counts as %d bytes", quoted)
		}
	})
}

// measure returns the number of values in a tree, and the depth of its nesting.
func measure(tree any) (values, deepest int) {
	var children []any
	switch tree := tree.(type) {
	case []any:
		children = tree
	case map[string]any:
		children = slices.Collect(maps.Values(tree))
	default:
		return 1, 0
	}
	for _, child := range children {
		below, depth := measure(child)
		values += below
		deepest = max(deepest, depth)
	}
	return values + 1, deepest + 1
}
