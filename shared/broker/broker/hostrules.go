package broker

import (
	"slices"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/tools"
)

// hostRules is the policy for one server, as a host's permission rules spell it.
type hostRules struct{ bound, preapproved, ask, denied []string }

func rulesFor(server wire.Server, names []string, needsApproval bool, tabPrefix string) (r hostRules) {
	whole := "mcp__" + server.Slug
	spell := func(names ...string) (rules []string) {
		if isWhole(names) {
			return []string{whole}
		}
		for _, tool := range names {
			if server.Slug == wire.TabsSlug {
				tool = tools.PublicName(tabPrefix, tool, nil)
			}
			rules = append(rules, whole+"__"+tools.SafeName(tool))
		}
		return rules
	}
	r.bound = spell(names...)
	switch {
	case !needsApproval: // By name if possible, so that a tool which the server adds later is asked about.
		r.preapproved = spell(callable(server, names)...)
	case server.Slug == wire.TabsSlug && !isWhole(names): // "tabs call" reaches the same tools.
		r.ask = append(slices.Clip(r.bound), whole+"__tabs")
	default:
		r.ask = r.bound
	}
	for _, tool := range server.Tools { // A stdio server has no token to hold it to its binding.
		if server.Transport == wire.TransportStdio && !includes(names, []string{tool.Name}) {
			r.denied = append(r.denied, whole+"__"+tools.SafeName(tool.Name))
		}
	}
	return r
}
