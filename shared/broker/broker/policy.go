package broker

import (
	"slices"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// hasFixedTools reports whether the catalog lists all that a server may be asked for. Tabs come and go.
func hasFixedTools(server wire.Server) bool {
	return server.Tools != nil && server.Slug != wire.TabsSlug
}

func isWhole(tools []string) bool { return slices.Contains(tools, access.EveryTool) }

func findTool(server wire.Server, name string) (wire.ServerTool, bool) {
	if i := slices.IndexFunc(server.Tools, func(tool wire.ServerTool) bool { return tool.Name == name }); i >= 0 {
		return server.Tools[i], true
	}
	return wire.ServerTool{Name: name}, false
}

// narrow splits what a binding allows into what the server's entitlement has, and what it has not.
func narrow(server wire.Server, allow []string) (within, beyond []string) {
	if allow == nil || isWhole(allow) {
		return []string{access.EveryTool}, nil
	}
	for _, name := range allow {
		switch _, found := findTool(server, name); {
		case !found && hasFixedTools(server):
			beyond = append(beyond, name)
		case !slices.Contains(within, name):
			within = append(within, name)
		}
	}
	return within, beyond
}

// callable spells out "every tool" where the catalog can, so that one which a
// server adds later, and which the policy never saw, is not among them.
func callable(server wire.Server, tools []string) (names []string) {
	if !hasFixedTools(server) {
		return tools
	}
	for _, tool := range server.Tools {
		if tool.Name != access.EveryTool && includes(tools, []string{tool.Name}) {
			names = append(names, tool.Name)
		}
	}
	return names
}

// approval is the policy: whether the host must ask before each call, and why.
func approval(server wire.Server, tools []string, explicit *bool) (required bool, reason string) {
	switch {
	case explicit != nil:
		return *explicit, "the binding says so"
	case server.TrustTier != wire.Trusted:
		return true, "the server is untrusted"
	}
	for _, name := range callable(server, tools) {
		switch tool, found := findTool(server, name); {
		case name == access.EveryTool:
			return true, "its tools are not all known"
		case !found:
			return true, name + " is not known or not connected, so it counts as destructive"
		case tool.Annotations.IsDestructive():
			return true, name + " may be destructive"
		}
	}
	return false, "the server is trusted, and no tool in scope is destructive"
}

// includes reports whether one set of tools has all of another.
func includes(wide, tools []string) bool {
	return isWhole(wide) || !slices.ContainsFunc(tools, func(tool string) bool { return !slices.Contains(wide, tool) })
}
