package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/mcp/server"
	"github.com/tabwire/tabwire/shared/tabs/toolschema"
)

// call is one tools/call on its way through the pipeline.
type call struct {
	*gateway
	ctx       context.Context
	request   *server.Request
	record    *audit.Record
	arguments map[string]any
	// asked is the question that a later round brings the answer to.
	asked string
	// outcome overrides what the result would say.
	outcome audit.Outcome
	// note, if set, ends the result.
	note string
	// queues is set by "tabs call" alone, since a tab's tool may have an argument of that name.
	queues bool
	// wake is set once a command has been queued for a tab that is not connected.
	wake wire.Wake
}

// refused is a denial that another token would not lift, so the model reads it rather than the host.
var refused = fault.Kind{Code: "refused", Status: http.StatusForbidden}

// CallTool is the pipeline: authorize, validate, run, clean the result, audit.
func (g *gateway) CallTool(ctx context.Context, request *server.Request) (server.ToolResult, error) {
	c := &call{gateway: g, ctx: ctx, request: request}
	c.arguments, _ = wire.Tree(request.Arguments).(map[string]any)
	c.record = g.beginRecord(ctx, request.Name, wire.Encode(c.arguments))
	outcome, size := audit.Failed, 0
	defer func() { c.record.End(outcome, size) }() // Also after a panic.
	result, err := c.run()
	if c.record.CommandID != "" && postgres.Unavailable(err) {
		err = postgres.Outage().About(c.record.CommandID)
	}

	outcome = audit.OutcomeOf(err)
	switch {
	case server.IsInputRequired(err):
		outcome = audit.InputRequired
	case c.outcome != "":
		outcome = c.outcome
	case result.IsError:
		outcome = audit.Failed
	}
	if problem, ok := errors.AsType[*fault.Error](err); ok && !c.isForHost(problem) {
		result, err = failureOf(problem), nil
	}
	if err == nil {
		result, size = c.clean(result)
	}
	return result, err
}

func (g *gateway) CallRefused(ctx context.Context, name string, arguments json.RawMessage, _ error) {
	g.beginRecord(ctx, name, wire.Canonical(arguments)).End(audit.Denied, 0)
}

func (g *gateway) beginRecord(ctx context.Context, tool string, canonicalArguments []byte) *audit.Record {
	record := g.Audit.Begin(ctx, g.who, "mcp", tool)
	record.HashArguments(canonicalArguments)
	return record
}

// isForHost picks the errors that keep their HTTP status: a missing scope, and
// an outage when repeating the call is safe.
func (c *call) isForHost(problem *fault.Error) bool {
	outage := problem.Kind == fault.Unavailable || problem.Kind == fault.Closed
	return problem.Kind == fault.Forbidden || (outage && (problem.CommandID == "" || c.idempotencyKey != ""))
}

func failureOf(problem *fault.Error) server.ToolResult {
	if problem.CommandID == "" {
		return server.Failure(problem.Message)
	}
	return server.Failure(fmt.Sprintf("%s (commandId %s)", problem.Message, problem.CommandID))
}

func (c *call) run() (none server.ToolResult, err error) {
	op, err := c.find()
	if err == nil {
		err = c.gate(op)
	}
	if err != nil {
		return none, err
	}
	resumed, err := c.resume(op)
	if err != nil {
		return none, err
	}
	if resumed != nil {
		defer resumed.Close()
		return c.follow(resumed, op.command != "result")
	}
	if op.run == nil {
		return callRelayedTool(c)
	}
	if err := c.validate(op); err != nil {
		return none, err
	}
	if err := c.confirm(op); err != nil {
		return none, err
	}
	if !op.readOnly && !op.viaTab { // The row of one that sends a command shares that command's commit.
		if err := c.record.Start(); err != nil {
			return none, err
		}
	}
	return op.run(c)
}

// find takes any name that is not in the table to be a tab's tool.
func (c *call) find() (operation, error) {
	var selector string
	var commands []string
	for _, op := range c.table {
		if !op.answersTo(c.request.Name) {
			continue
		}
		var fallback string
		if selector, fallback = selectorOf(op.tool); op.command == "" || op.command == cmp.Or(c.text(selector), fallback) {
			c.record.Command = op.command
			return op, nil
		}
		if c.gate(op) == nil {
			commands = append(commands, op.command)
		}
	}
	if selector != "" {
		return operation{}, fault.BadRequest.New("%s must be one of: %s", selector, strings.Join(commands, ", "))
	}
	return relayed, nil
}

// gate says why this caller may not use an operation, if so. What is gated is not listed.
func (g *gateway) gate(op operation) error {
	settings := g.Config.Gateway
	switch err := g.who.Require(op.scope); {
	case err != nil && (!op.forLaunches || g.who.Launch == nil):
		return err
	case !slices.Contains(settings.Phases, op.phase):
		return refused.New("This belongs to the phase %q, which this gateway has not enabled (mcp_gateway_phases)", op.phase)
	case op.sessionControl && strings.EqualFold(settings.Instance, "prod"):
		return refused.New("Session control is refused on an instance labelled prod")
	}
	return nil
}

// validate also tidies what models often send: null for a parameter left out, and an index as a number.
func (c *call) validate(op operation) error {
	selector, _ := selectorOf(op.tool)
	if _, isText := c.arguments[selector].(string); isText && op.command != "" {
		delete(c.arguments, selector)
	}
	maps.DeleteFunc(c.arguments, func(_ string, value any) bool { return value == nil })
	if index, ok := c.arguments[targetArgument].(json.Number); ok {
		c.arguments[targetArgument] = index.String()
	}
	params := inputSchemaOf(op.allParams())
	params.AdditionalProperties = new(false)
	if err := toolschema.Parse(wire.Encode(params)).Validate(c.arguments); err != nil {
		return fault.BadRequest.New("Invalid arguments for %s: %v", op.name(), err)
	}
	return nil
}

// bind reads the validated arguments into a struct.
func (c *call) bind(into any) error { return wire.Decode(wire.Encode(c.arguments), into) }

// text is a validated argument that is a string, or "".
func (c *call) text(name string) string {
	value, _ := c.arguments[name].(string)
	return value
}

// confirm wants the model's word that the user has agreed, and the user's own where the host can ask.
func (c *call) confirm(op operation) error {
	if !op.destructive {
		return nil
	}
	if c.arguments["confirm"] != true {
		return refused.New("%s cannot be undone: ask the user, and then call it again with confirm: true", op.name())
	}
	delete(c.arguments, "confirm")
	if !c.request.Can(server.MethodElicit) {
		return nil
	}
	person, err := c.request.Elicit(c.ctx, server.Form{
		Key: "confirm", Schema: json.RawMessage(`{"type":"object","properties":{}}`),
		Message: fmt.Sprintf("Allow %s with %.500s? %s This cannot be undone.", op.name(), wire.Encode(c.arguments), op.summary),
	}, "", nil)
	if err == nil && person.Action != "accept" {
		return refused.New("The user did not agree to %s", op.name())
	}
	return err
}
