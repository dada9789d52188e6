package toolschema

import (
	"encoding/json"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func FuzzASchemaIsRefusedOrPublishable(f *testing.F) {
	f.Add(`{"properties":{"a":{"type":"string","pattern":"(?=x)"},"b":true},"required":["a"]}`, `{"a":1}`)
	f.Add(`{
		"anyOf":[{"$ref":"#/$defs/a"},{"properties":{"n":{"multipleOf":0.1}}}],
		"$defs":{"a":{"properties":{"n":{"$ref":"#"}}}}
	}`, `{"n":{"n":1e9}}`)
	f.Add(`{"$ref":"#"}`, `{}`)
	f.Fuzz(func(t *testing.T, schema, arguments string) {
		if !json.Valid([]byte(schema)) || !json.Valid([]byte(arguments)) {
			return
		}
		s := Parse([]byte(schema))
		if s.Problem != nil {
			return
		}
		_ = s.Validate(wire.Tree([]byte(arguments))) // The verdict does not matter, but it must not hang or panic.
		for _, flat := range []bool{false, true} {
			published, _ := wire.Tree(s.Publish(flat, "added", object{})).(object)
			isFlat := published["anyOf"] == nil && published["$ref"] == nil
			if published["type"] != "object" || propertiesOf(published) == nil || (flat && !isFlat) {
				t.Errorf("with flat %v, hosts get %v", flat, published)
			}
		}
	})
}
