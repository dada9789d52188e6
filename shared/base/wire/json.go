package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/tabwire/tabwire/shared/base/fault"
)

// asV1 reads what encoding/json reads, but in one pass that is several times as fast.
var asV1 = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// Decode parses JSON from outside. Its error names the byte or field at fault.
func Decode(data []byte, into any) error {
	if !utf8.Valid(data) {
		return fault.BadRequest.New("Malformed JSON: the text is not valid UTF-8")
	}
	if jsonv2.Unmarshal(data, into, asV1) == nil {
		return nil
	}
	err := json.Unmarshal(data, into) // It reads on past a bad field, so a refusal still knows what it refuses.
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fault.BadRequest.New("Malformed JSON at byte %d: %v", syntax.Offset, syntax)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fault.BadRequest.New("%s must be %s, not %.40s", cmp.Or(mismatch.Field, "The JSON value"), jsonType(mismatch.Type), mismatch.Value)
	}
	return err
}

// DecodeStrict also refuses unknown fields, for a body in which one that is misspelt would do harm.
func DecodeStrict(data []byte, into any) error {
	if err := Decode(data, into); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fault.BadRequest.New("The JSON has an %.100s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func jsonType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice, reflect.Array:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a whole number"
	}
}

// Encode renders one of our own values as one line of JSON, leaving <, > and &
// as they came. It panics on a value that has no JSON form.
func Encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// Elements splits an array, and stops after one more than most. Parsing all of a
// long array of tiny elements would take many times its size in memory.
func Elements(field string, array json.RawMessage, most int) (elements []json.RawMessage, err error) {
	if Absent(array) {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(array))
	if open, _ := decoder.Token(); open != json.Delim('[') {
		return nil, fault.BadRequest.New("%s must be an array", field)
	}
	for len(elements) <= most && decoder.More() && err == nil {
		elements = append(elements, nil)
		err = decoder.Decode(&elements[len(elements)-1])
	}
	return elements, err
}

// Canonical renders an object so that spacing and the order of keys make no difference.
func Canonical(object json.RawMessage) []byte {
	var value any = struct{}{}
	if !Absent(object) {
		value = Tree(object)
	}
	return Encode(value)
}

// Tree parses valid JSON into maps and slices, keeping every digit of its numbers.
func Tree(raw json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// TreeBytes estimates the memory that [Tree] and walking its result take, besides the text itself.
func TreeBytes(data []byte) (total int) {
	const perValue, perObject, perLevel = 64, 384, 2048 // The last is stack.
	depth, deepest, inString := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case inString:
		case c == ',':
			total += perValue
		case c == '[':
			total, depth = total+perValue, depth+1
		case c == '{':
			total, depth = total+perObject, depth+1
		case c == ']' || c == '}':
			deepest, depth = max(deepest, depth), depth-1
		}
	}
	return total + deepest*perLevel
}

// Indent renders JSON for a person or a model to read. What is large or deep
// stays as it is, since indenting multiplies size by depth.
func Indent(raw json.RawMessage) string {
	const bytesMax, depthMax = 256 << 10, 20
	if len(raw) > bytesMax {
		return string(raw)
	}
	for decoder, depth := json.NewDecoder(bytes.NewReader(raw)), 0; ; {
		decoder.UseNumber()
		token, err := decoder.Token()
		switch token {
		case json.Delim('['), json.Delim('{'):
			depth++
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
		if depth > depthMax {
			return string(raw)
		}
		if err != nil {
			break
		}
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, raw, "", "  ")
	return indented.String()
}

// Absent reports whether a field was left out or is null.
func Absent(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

// IsObject reports whether a parsed field holds a JSON object.
func IsObject(raw json.RawMessage) bool { return len(raw) > 0 && raw[0] == '{' }
