package mcp

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/present"
	"github.com/tabwire/tabwire/shared/mcp/server"
	"github.com/tabwire/tabwire/shared/tabs/tools"
)

// targetArgument is the argument that chooses among tabs.
const targetArgument = "clientId"

// askUser is the tool by which a tab puts a question to its user.
const askUser = "ask_user"

// callRelayedTool runs a tab's tool that was called by its public name, or by its own.
func callRelayedTool(c *call) (none server.ToolResult, err error) {
	name, prefix := c.request.Name, c.Config.Gateway.ToolPrefix
	own := strings.TrimPrefix(name, prefix)
	if answer := c.request.Response("response"); own == askUser && answer != nil {
		return answeredByHost(answer), nil
	}
	at, input := aim{name, c.text(targetArgument)}, maps.Clone(c.arguments)
	delete(input, targetArgument)
	recent, found, remember := c.choices.enter(at)
	defer c.choices.leave()
	seesAll := c.who.Launch == nil
	if found && seesAll && recent.check(input) == nil { // Only the newest catalog may refuse a call.
		c.record.Command = recent.tool.Name
		return c.invoke(recent, "", input)
	}

	clients, err := c.Registry.Reachable()
	if err != nil {
		return none, err
	}
	o, err := c.findOffer(c.ctx, clients, func(o *offer) bool { return o.publicName == name }, func(o *offer) bool { return o.name == own })
	switch {
	case err != nil:
		return none, err
	case o == nil && (own != name || c.who.Launch != nil): // The host may hold a list from before the tab left.
		return none, c.noTabOffers(name)
	case o == nil:
		return none, server.InvalidParams("Unknown tool: %.300s", name)
	}
	wanted := ""
	isOwn := o.tabs[0].schema().Has(targetArgument)
	disagrees := func(tab tabTool) bool { return tab.schema().Has(targetArgument) != isOwn }
	if c.arguments[targetArgument] != nil && isOwn && slices.ContainsFunc(o.tabs, disagrees) {
		return none, fault.BadRequest.New("In some tabs clientId is this tool's own argument: use the tabs tool to say which is meant")
	}
	if isOwn {
		input = c.arguments
	} else if value := c.arguments[targetArgument]; value != nil {
		wanted = present.TextOf(wire.Encode(value))
	}
	chosen, err := c.choose(clients, o, wanted, input)
	if err != nil {
		return none, err
	}
	if seesAll && !isOwn && at.clientID == chosen.clientID {
		remember(chosen)
	}
	return c.invoke(chosen, "", input)
}

// callNamedTool is "tabs call", which also reaches the tools that a host has not listed, or cannot.
func callNamedTool(c *call) (none server.ToolResult, err error) {
	c.queues = c.arguments["queue"] == true
	var clients []wire.Client
	if c.queues && c.text(targetArgument) != "" { // A closed tab is never the default.
		clients, err = c.Registry.Queueable(c.ctx)
	} else {
		clients, err = c.Registry.Reachable()
	}
	if err != nil {
		return none, err
	}
	name := c.text("tool")
	o, err := c.findOffer(c.ctx, clients, func(o *offer) bool { return o.name == name || o.publicName == name })
	if o == nil {
		return none, cmp.Or(err, c.noTabOffers(name))
	}
	input, _ := c.arguments["input"].(map[string]any)
	chosen, err := c.choose(clients, o, c.text(targetArgument), input)
	if err != nil {
		return none, err
	}
	return c.invoke(chosen, c.text("groupId"), input)
}

// noTabOffers tells a launched agent nothing about the tools that are not its own.
func (g *gateway) noTabOffers(name string) error {
	prefix := g.Config.Gateway.ToolPrefix
	isNamed := func(tool string) bool { return name == tools.PublicName(prefix, tool, nil) }
	if launch := g.who.Launch; launch != nil && !launch.Covers(name) && !slices.ContainsFunc(launch.Tools, isNamed) {
		return refused.New("This launch may not use the tool %.300s", name)
	}
	return fault.NotFound.New("No connected tab offers the tool %.300s now: check its name, and that its page is open", name)
}

// answeredByHost takes ShadowClaw's plain value, or the standard's response to a form.
func answeredByHost(answer json.RawMessage) server.ToolResult {
	var form struct {
		Action  string
		Content struct{ Response json.RawMessage }
	}
	switch {
	case json.Unmarshal(answer, &form) != nil || form.Action == "":
		return server.Text(present.TextOf(answer))
	case form.Action != "accept":
		return server.Failure("The user did not answer")
	default:
		return server.Text(present.TextOf(form.Content.Response))
	}
}

func (c *call) invoke(chosen choice, groupID string, input map[string]any) (server.ToolResult, error) {
	if input == nil {
		input = map[string]any{}
	}
	result, err := c.send(chosen.clientID, wire.ActionInvokeTool, wire.InvokeTool{
		ToolName: chosen.tool.Name, Input: wire.Encode(input), GroupID: groupID,
		WantsProgress: chosen.pushed && c.request.WantsProgress(), CanAsk: chosen.pushed && c.request.Can(server.MethodElicit),
	})
	if err == nil && chosen.several { // A model does not see _meta.
		c.note = "Tab: " + chosen.clientID
	}
	return result, err
}
