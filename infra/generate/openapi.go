package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/tabwire/tabwire/functions/web"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const about = "Lets a CLI or an MCP host use the tools of a browser tab. " +
	"Times are Unix milliseconds, unless they are OAuth's. A later release may add fields to a reply. " +
	"docs/protocol.md has the messages of the streams, and each error's code."

// openAPI returns the content of openapi.json.
func openAPI() ([]byte, error) {
	types, err := newSchemas()
	if err != nil {
		return nil, err
	}
	paths := map[string]map[string]operationObject{}
	for _, route := range routes.Table {
		if paths[route.Path] == nil {
			paths[route.Path] = map[string]operationObject{}
		}
		paths[route.Path][strings.ToLower(route.Method)] = describe(route, types)
	}
	responses := failureResponses(types)
	described := document{
		OpenAPI:    "3.1.0",
		Info:       info{"Tabwire", wire.Version, about},
		Servers:    []server{{web.DescribedURL}},
		Paths:      paths,
		Components: components{Responses: responses, SecuritySchemes: securitySchemes(), Schemas: types.refined()},
	}
	return append(outline(wire.Encode(described), 0), '\n'), nil
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func describe(route *routes.Route, types *schemas) operationObject {
	operation := operationObject{
		ID: route.ID, Tags: []string{route.Tag}, Summary: route.Summary, Description: route.Details,
		Security: requirements(route), Responses: failures(route, types),
	}
	for _, match := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
		inPath := parameter{Name: match[1], In: "path", Required: true, Schema: typed("string")}
		operation.Parameters = append(operation.Parameters, inPath)
	}
	for _, p := range route.Params {
		described := parameter{p.Name, p.In, p.Description, p.Required, schemaOf(p)}
		operation.Parameters = append(operation.Parameters, described)
	}
	if route.Body != nil {
		operation.RequestBody = &requestBody{true, types.content(route.Body)}
	}

	headers := map[string]parameter{}
	for name, description := range route.Headers {
		headers[name] = parameter{Description: description, Schema: typed("string")}
	}
	replies := map[string]any{}
	maps.Copy(replies, route.Replies)
	if route.Reply != nil {
		replies["200"] = route.Reply
	}
	for status, body := range replies {
		description := "Any other status"
		if number, err := strconv.Atoi(status); err == nil {
			description = http.StatusText(number)
		}
		operation.Responses[status] = response{Description: description, Headers: headers, Content: types.content(body)}
	}
	return operation
}

func typed(name string) *jsonschema.Schema { return &jsonschema.Schema{Type: name} }

func schemaOf(p routes.Param) *jsonschema.Schema {
	if p.Type == "integer" {
		return &jsonschema.Schema{Type: "integer", Format: "int64", Minimum: "0"}
	}
	return typed(p.Type)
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
		member := fmt.Appendf(nil, "%s  %s: %s", indent, wire.Encode(name), outline(object[name], depth+1))
		members = append(members, member)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte(indent+"}"))
}
