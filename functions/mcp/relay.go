package mcp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/fault"
	"github.com/tabwire/tabwire/shared/mcpserver"
	"github.com/tabwire/tabwire/shared/tabtools"
	"github.com/tabwire/tabwire/shared/target"
	"github.com/tabwire/tabwire/shared/toolview"
	"github.com/tabwire/tabwire/shared/wire"
)

// targetArgument is the argument that chooses among tabs.
const targetArgument = "clientId"

// askUser is the tool by which a tab puts a question to its user.
const askUser = "ask_user"

// callRelayedTool runs a tab's tool that was called by its public name, or by its own.
func callRelayedTool(c *call) (none mcpserver.ToolResult, err error) {
	name, prefix := c.request.Name, c.Config.Gateway.ToolPrefix
	own := strings.TrimPrefix(name, prefix)
	if answer := c.request.Response("response"); own == askUser && answer != nil {
		return answeredByHost(answer), nil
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
		return none, mcpserver.InvalidParams("Unknown tool: %.300s", name)
	}
	wanted := ""
	isOwn := o.tabs[0].schema().Has(targetArgument)
	disagrees := func(tab tabTool) bool { return tab.schema().Has(targetArgument) != isOwn }
	if c.arguments[targetArgument] != nil && isOwn && slices.ContainsFunc(o.tabs, disagrees) {
		return none, fault.BadRequest.New("In some tabs clientId is this tool's own argument: use the tabs tool to say which is meant")
	}
	if !isOwn {
		if value := c.arguments[targetArgument]; value != nil {
			wanted = toolview.TextOf(wire.Encode(value))
		}
		delete(c.arguments, targetArgument)
	}
	return c.invoke(clients, o, wanted, "", c.arguments)
}

// callNamedTool is "tabs call", which also reaches the tools that a host has not listed, or cannot.
func callNamedTool(c *call) (none mcpserver.ToolResult, err error) {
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
	return c.invoke(clients, o, c.text(targetArgument), c.text("groupId"), input)
}

// noTabOffers tells a launched agent nothing about the tools that are not its own.
func (g *gateway) noTabOffers(name string) error {
	prefix := g.Config.Gateway.ToolPrefix
	isNamed := func(tool string) bool { return name == tabtools.PublicName(prefix, tool, nil) }
	if launch := g.who.Launch; launch != nil && !launch.Covers(name) && !slices.ContainsFunc(launch.Tools, isNamed) {
		return refused.New("This launch may not use the tool %.300s", name)
	}
	return fault.NotFound.New("No connected tab offers the tool %.300s now: check its name, and that its page is open", name)
}

// answeredByHost takes ShadowClaw's plain value, or the standard's response to a form.
func answeredByHost(answer json.RawMessage) mcpserver.ToolResult {
	var form struct {
		Action  string
		Content struct{ Response json.RawMessage }
	}
	switch {
	case json.Unmarshal(answer, &form) != nil || form.Action == "":
		return mcpserver.Text(toolview.TextOf(answer))
	case form.Action != "accept":
		return mcpserver.Failure("The user did not answer")
	default:
		return mcpserver.Text(toolview.TextOf(form.Content.Response))
	}
}

func (c *call) invoke(clients []wire.Client, o *offer, wanted, groupID string, input map[string]any) (none mcpserver.ToolResult, err error) {
	if wanted == "" { // A version that was not listed is the default only if there is no other.
		slices.SortStableFunc(o.tabs, func(a, b tabTool) int { return cmp.Compare(unlisted(a), unlisted(b)) })
	}
	candidates := o.clientIDs()
	if c.who.Launch != nil { // Not even an error names the other tabs.
		clients = slices.DeleteFunc(clients, func(client wire.Client) bool { return !slices.Contains(candidates, client.ClientID) })
	}
	clientID, err := c.chooseClient(clients, wanted, candidates)
	if err != nil {
		return none, err
	}
	i := slices.Index(candidates, clientID)
	if i < 0 {
		return none, fault.BadRequest.New("Client %s does not offer %s; these do: %s", clientID, o.name, strings.Join(candidates, ", "))
	}
	tab := o.tabs[i]
	c.record.Command = strings.TrimSpace(c.record.Command + " " + o.name)
	if input == nil {
		input = map[string]any{}
	}
	if err := tab.schema().Validate(input); err != nil {
		return none, fault.BadRequest.New("Invalid arguments for %s: %v", o.name, err)
	}
	result, err := c.send(clientID, wire.ActionInvokeTool, wire.InvokeTool{
		ToolName: o.name, Input: wire.Encode(input), GroupID: groupID,
		WantsProgress: tab.pushed && c.request.WantsProgress(), CanAsk: tab.pushed && c.request.Can(mcpserver.MethodElicit),
	})
	if err == nil && len(candidates) > 1 { // A model does not see _meta.
		c.note = "Tab: " + clientID
	}
	return result, err
}

func unlisted(tab tabTool) int {
	if tab.schema().Problem != nil {
		return 1
	}
	return 0
}

// chooseClient takes the one that the caller named, else its active one if that is a candidate, else the first candidate.
func (c *call) chooseClient(clients []wire.Client, wanted string, candidates []string) (string, error) {
	switch {
	case wanted != "":
		client, err := target.Resolve(clients, wanted, 0)
		return client.ClientID, err
	case len(candidates) == 0:
		return "", fault.ClientOffline.New("No tab is connected")
	case len(candidates) == 1:
		return candidates[0], nil
	}
	active, err := c.Registry.Active(c.ctx, c.who)
	if slices.Contains(candidates, active) {
		return active, err
	}
	return candidates[0], err
}
