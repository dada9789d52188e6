package toolschema

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// Publish renders the schema for a host. It adds a property, unless that is nil or the schema has one of its name.
// flat is for the hosts that refuse anyOf, oneOf and allOf at the root.
func (s *Schema) Publish(flat bool, name string, property any) json.RawMessage {
	root := s.whole
	if flat {
		root = s.flat
	}
	root = maps.Clone(root)
	properties := object{}
	for key, value := range propertiesOf(root) {
		switch value { // Some hosts refuse a property whose schema is a boolean.
		case true:
			value = object{}
		case false:
			value = object{"not": object{}}
		}
		properties[key] = value
	}
	if property != nil && !s.Has(name) {
		properties[name] = property
	}
	root["properties"] = properties
	return wire.Encode(root)
}

// flatten returns one object with the properties of every alternative. It
// allows more than the original, against which arguments are still checked.
func flatten(root object) object {
	flat := maps.Clone(root)
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "$ref", "not", "if", "then", "else"} {
		delete(flat, keyword)
	}
	if len(flat) == len(root) {
		return flat
	}
	m := merger{root: root, variants: map[string][]any{}, followed: map[string]bool{}}
	m.add(root, true)
	properties := object{}
	for name, variants := range m.variants {
		properties[name] = variants[0]
		if len(variants) > 1 {
			properties[name] = object{"anyOf": variants}
		}
	}
	flat["properties"] = properties
	if len(m.required) > 0 {
		flat["required"] = m.required
	}
	return flat
}

type merger struct {
	root     object
	variants map[string][]any // the different schemas of each property
	required []any
	followed map[string]bool
}

// add takes in a subschema. always says that it applies to every value, so that its required properties count.
func (m *merger) add(value any, always bool) {
	schema, _ := value.(object)
	for name, property := range propertiesOf(schema) {
		isSame := func(known any) bool { return reflect.DeepEqual(known, property) }
		if !slices.ContainsFunc(m.variants[name], isSame) {
			m.variants[name] = append(m.variants[name], property)
		}
	}
	required, _ := schema["required"].([]any)
	for _, name := range required {
		if name, ok := name.(string); ok && always && !slices.Contains(m.required, any(name)) {
			m.required = append(m.required, name)
		}
	}
	if ref, ok := schema["$ref"].(string); ok && !m.followed[ref] {
		m.followed[ref] = true
		target := m.root
		for _, step := range strings.Split(ref, "/")[1:] {
			target, _ = target[step].(object)
		}
		m.add(target, always)
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := schema[keyword].([]any)
		for _, branch := range branches {
			m.add(branch, always && keyword == "allOf")
		}
	}
	if schema["if"] != nil {
		m.add(schema["then"], false)
		m.add(schema["else"], false)
	}
}
