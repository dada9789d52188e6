// Command openapi writes functions/web/openapi.json, and runs at the module's root.
// Paths and scopes come from shared/api/routes, schemas from the Go types and their
// comments, and the rest from operations.go.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const output = "functions/web/openapi.json"

func main() {
	content, err := generate(routes.Table)
	if err == nil {
		err = os.WriteFile(output, content, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generate(table []routes.Route) ([]byte, error) {
	described, err := describe(table)
	if err != nil {
		return nil, err
	}
	return append(outline(wire.Encode(described), 0), '\n'), nil
}

// outline indents only the outer objects, so that each part of an operation or a schema is one line of a diff.
func outline(value json.RawMessage, depth int) []byte {
	const deepest = 4
	var object map[string]json.RawMessage
	if depth == deepest || json.Unmarshal(value, &object) != nil {
		return value
	}
	indent := "\n" + strings.Repeat("  ", depth)
	var members [][]byte
	for _, name := range slices.Sorted(maps.Keys(object)) {
		members = append(members, slices.Concat([]byte(indent+"  "), wire.Encode(name), []byte(": "), outline(object[name], depth+1)))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte(indent+"}"))
}
