package mcp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/target"
)

// choice is the tab's tool that a call goes to.
type choice struct {
	tabTool
	// several is whether other tabs offer it too.
	several bool
}

func (c choice) check(input map[string]any) error {
	if err := c.schema().Validate(input); err != nil {
		return fault.BadRequest.New("Invalid arguments for %s: %v", c.tool.Name, err)
	}
	return nil
}

// choose picks the tab, and checks the input against its version of the tool.
func (c *call) choose(clients []wire.Client, o *offer, wanted string, input map[string]any) (none choice, err error) {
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
	chosen := choice{o.tabs[i], len(candidates) > 1}
	c.record.Command = strings.TrimSpace(c.record.Command + " " + o.name)
	return chosen, chosen.check(input)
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
