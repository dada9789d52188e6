package main

import (
	"errors"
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

// operation is what the route table does not say of a route.
type operation struct {
	id, summary, details string
	// params leaves out those of the path.
	params []parameter
	// body and each reply is a Go value that stands for its JSON, or else a [media], [form] or [either].
	body any
	// reply is that of status 200. replies is the others, and nil there is no body.
	reply   any
	replies map[string]any
	// headers describes those of the replies that are no failure.
	headers map[string]string
	// fails is the statuses of errors beyond [usualFailures].
	fails []int
	// failsAs is a second form that its errors may take.
	failsAs any
	// asOAuthClient is set where the caller may prove itself with a client secret.
	asOAuthClient bool
}

type (
	// media is a body that is not JSON, by its type.
	media string
	// form is a URL-encoded body.
	form []parameter
	// either is a body that has one of several forms.
	either []any
)

const about = "Lets a CLI or an MCP host use the tools of a browser tab. Times are Unix milliseconds, unless they are OAuth's. " +
	"A later release may add fields to a reply. docs/protocol.md has the messages of the streams, and each error's code."

func describe(table []routes.Route) (document, error) {
	types, err := newSchemas()
	if err != nil {
		return document{}, err
	}
	paths, problems := map[string]map[string]operationObject{}, mismatches(table)
	for _, route := range table {
		if paths[route.Path] == nil {
			paths[route.Path] = map[string]operationObject{}
		}
		if tag, op := find(route); tag != "" {
			paths[route.Path][strings.ToLower(route.Method)] = op.object(route, tag, types)
		}
	}
	responses := failureResponses(types)
	return document{
		OpenAPI: "3.1.0", Info: info{"Tabwire", wire.Version, about}, Servers: []server{{web.DescribedURL}}, Paths: paths,
		Components: components{Responses: responses, SecuritySchemes: securitySchemes(), Schemas: types.refined()},
	}, errors.Join(problems...)
}

func find(route routes.Route) (tag string, op operation) {
	for tag, group := range operations {
		if op, ok := group[route.Pattern()]; ok {
			return tag, op
		}
	}
	return "", op
}

func mismatches(table []routes.Route) (problems []error) {
	const where = "infra/generate/operations.go"
	for _, route := range table {
		if tag, _ := find(route); tag == "" {
			problems = append(problems, fmt.Errorf("%s is not described. Add this line to %s, fill it in, and run make generate:\n"+
				"\t%[1]q: {id: \"verbNoun\", summary: \"…\", body: wire.Request{}, reply: wire.Reply{}},", route.Pattern(), where))
		}
	}
	for _, group := range operations {
		for pattern := range group {
			if !slices.ContainsFunc(table, func(r routes.Route) bool { return r.Pattern() == pattern }) {
				problems = append(problems, fmt.Errorf("%s is not in shared/api/routes: remove it from %s", pattern, where))
			}
		}
	}
	return problems
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func (op operation) object(route routes.Route, tag string, types *schemas) operationObject {
	object := operationObject{
		ID: op.id, Tags: []string{tag}, Summary: op.summary, Description: op.details,
		Security: requirements(route.Scope, op.asOAuthClient), Responses: op.failures(route, types),
	}
	for _, match := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
		object.Parameters = append(object.Parameters, required(parameter{Name: match[1], In: "path", Schema: typed("string")}))
	}
	object.Parameters = append(object.Parameters, op.params...)
	if op.body != nil {
		object.RequestBody = &requestBody{true, types.content(op.body)}
	}

	replies, headers := map[string]any{}, map[string]parameter{}
	if maps.Copy(replies, op.replies); op.reply != nil {
		replies["200"] = op.reply
	}
	for name, description := range op.headers {
		headers[name] = parameter{Description: description, Schema: typed("string")}
	}
	for status, body := range replies {
		description := "Any other status"
		if number, err := strconv.Atoi(status); err == nil {
			description = http.StatusText(number)
		}
		object.Responses[status] = response{Description: description, Headers: headers, Content: types.content(body)}
	}
	return object
}

func typed(name string) *jsonschema.Schema { return &jsonschema.Schema{Type: name} }

func text(name, description string) parameter {
	return parameter{Name: name, In: "query", Description: description, Schema: typed("string")}
}

func number(name, description string) parameter {
	return parameter{Name: name, In: "query", Description: description, Schema: &jsonschema.Schema{Type: "integer", Format: "int64", Minimum: "0"}}
}

func flag(name, description string) parameter {
	return parameter{Name: name, In: "query", Description: description, Schema: typed("boolean")}
}

func header(name, description string) parameter {
	return parameter{Name: name, In: "header", Description: description, Schema: typed("string")}
}

func required(p parameter) parameter {
	p.Required = true
	return p
}
