package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/present"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

func (g *gateway) Tools(ctx context.Context) ([]server.Tool, error) {
	tools := g.fixedTools()
	offers, err := g.listedOffers(ctx)
	secrets := g.Guard.Secrets(ctx)
	for _, o := range offers {
		tools = append(tools, g.describeOffer(o, secrets))
	}
	slices.SortFunc(tools, func(a, b server.Tool) int { return cmp.Compare(a.Name, b.Name) })
	return tools, err
}

// fixedTools is the tools of the table, each with only the commands that the caller may use.
func (g *gateway) fixedTools() []server.Tool {
	byTool := map[string][]operation{}
	for _, op := range g.table {
		if g.gate(op) == nil {
			byTool[op.tool] = append(byTool[op.tool], op)
		}
	}
	var tools []server.Tool
	for _, ops := range byTool {
		tools = append(tools, describe(ops))
	}
	return tools
}

func describe(ops []operation) server.Tool {
	tool := server.Tool{Name: ops[0].tool, Description: ops[0].summary, Annotations: annotate(ops)}
	if ops[0].command == "" {
		tool.InputSchema = wire.Encode(inputSchemaOf(ops[0].allParams()))
		return tool
	}
	selector, fallback := selectorOf(tool.Name)
	input := inputSchema{Type: "object", Properties: map[string]property{}, Required: []string{selector}}
	command, lines := property{Type: "string"}, []string{umbrellas[tool.Name], "", "Commands:"}
	for _, op := range ops {
		var names []string
		for _, p := range op.allParams() {
			input.Properties[p.name] = property{Type: p.kind, Description: p.help}
			names = append(names, p.name+map[bool]string{false: "?"}[p.required])
		}
		command.Enum = append(command.Enum, op.command)
		lines = append(lines, fmt.Sprintf("- %s(%s): %s", op.command, strings.Join(names, ", "), op.summary))
	}
	if slices.Contains(command.Enum, fallback) {
		input.Required, command.Description = nil, "The default is "+fallback+"."
	}
	input.Properties[selector] = command
	tool.Description, tool.InputSchema = strings.Join(lines, "\n"), wire.Encode(input)
	return tool
}

func annotate(ops []operation) server.Annotations {
	readOnly, destructive, openWorld := true, false, false
	for _, op := range ops {
		readOnly = readOnly && op.readOnly
		destructive = destructive || op.destructive || (op.viaTab && !op.readOnly) // A page may do anything.
		openWorld = openWorld || op.viaTab
	}
	return server.Annotations{ReadOnlyHint: &readOnly, DestructiveHint: &destructive, IdempotentHint: &readOnly, OpenWorldHint: &openWorld}
}

type inputSchema struct {
	Type                 string              `json:"type"`
	Properties           map[string]property `json:"properties"`
	Required             []string            `json:"required,omitempty"`
	AdditionalProperties *bool               `json:"additionalProperties,omitempty"`
}

type property struct {
	Type        string   `json:"type"`
	Enum        []string `json:"enum,omitempty"`
	Description string   `json:"description,omitempty"`
}

func inputSchemaOf(params []param) inputSchema {
	input := inputSchema{Type: "object", Properties: map[string]property{}}
	for _, p := range params {
		input.Properties[p.name] = property{Type: p.kind, Description: p.help}
		if p.required {
			input.Required = append(input.Required, p.name)
		}
	}
	return input
}

func (g *gateway) describeOffer(o *offer, secrets []string) server.Tool {
	first := o.tabs[0]
	choice := property{Type: "string", Enum: o.clientIDs(), Description: "The tab to run it in. The default is the active one, else the first."}
	schema := first.schema().Publish(g.Config.Gateway.FlattenSchemas, targetArgument, choice)
	return present.Describe(first.tool, o.publicName, schema, secrets)
}
