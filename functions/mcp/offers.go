package mcp

import (
	"cmp"
	"context"
	"slices"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/tools"
	"github.com/tabwire/tabwire/shared/tabs/toolschema"
)

// offer is a tool, and the tabs that have it, in the stable order of clients.
type offer struct {
	name, publicName string
	tabs             []tabTool
}

// tabTool is one tab's version of a tool.
type tabTool struct {
	clientID string
	pushed   bool
	tool     wire.Tool
}

func (t tabTool) schema() *toolschema.Schema { return toolschema.Parse(t.tool.InputSchema) }

func (o *offer) clientIDs() []string {
	ids := make([]string, len(o.tabs))
	for i, tab := range o.tabs {
		ids[i] = tab.clientID
	}
	return ids
}

// offersIn returns the tools that the caller may use, in the order of the
// first tab to offer each. Where two would share a public name, the earlier
// keeps it, so a page cannot take the calls of one that ranks above it.
func (g *gateway) offersIn(catalogs []wire.Catalog) []*offer {
	taken := map[string]bool{}
	for _, op := range g.table {
		taken[op.tool], taken[cmp.Or(op.alias, op.tool)] = true, true
	}
	var offers []*offer
	byName := map[string]*offer{}
	for _, catalog := range catalogs {
		for _, tool := range catalog.Tools {
			if g.who.Launch != nil && !g.who.Launch.Covers(tool.Name) {
				continue
			}
			o := byName[tool.Name]
			if o == nil {
				o = &offer{name: tool.Name, publicName: tools.PublicName(g.Config.Gateway.ToolPrefix, tool.Name, taken)}
				offers, byName[o.name], taken[o.publicName] = append(offers, o), o, true
			}
			o.tabs = append(o.tabs, tabTool{catalog.ClientID, catalog.Pushed, tool})
		}
	}
	return offers
}

// listedOffers leaves out each version of a tool that would make a host refuse the whole list.
func (g *gateway) listedOffers(ctx context.Context) ([]*offer, error) {
	if g.gate(relayed) != nil {
		return nil, nil //nolint:nilerr // What is gated is not listed.
	}
	catalogs, err := g.TabCatalogs(ctx)
	return slices.DeleteFunc(g.offersIn(catalogs), func(o *offer) bool {
		o.tabs = slices.DeleteFunc(o.tabs, func(tab tabTool) bool { return tab.schema().Problem != nil })
		return len(o.tabs) == 0
	}), err
}

// findOffer asks the tabs only if the stored catalogs have no match. It returns nil if they have none either.
func (g *gateway) findOffer(ctx context.Context, clients []wire.Client, matchers ...func(*offer) bool) (*offer, error) {
	among := func(catalogs []wire.Catalog, err error) (*offer, error) {
		offers := g.offersIn(catalogs)
		for _, matches := range matchers {
			if i := slices.IndexFunc(offers, matches); i >= 0 {
				return offers[i], err
			}
		}
		return nil, err
	}
	if o, err := among(g.Catalogs.Stored(clients)); o != nil || err != nil {
		return o, err
	}
	return among(g.Catalogs.List(ctx, clients))
}
