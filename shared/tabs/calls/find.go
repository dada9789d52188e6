package calls

import (
	"context"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/tabs/tools"
)

// Offers is the versions of one tool in the tabs that have it: open tabs first, in the order of their indexes.
type Offers []tools.Offer

// Open leaves out the closed tabs.
func (offers Offers) Open() Offers {
	firstClosed := slices.IndexFunc(offers, func(o tools.Offer) bool { return !o.Tab.State.Reachable() })
	if firstClosed < 0 {
		return offers
	}
	return offers[:firstClosed]
}

// ClientIDs lists the tabs.
func (offers Offers) ClientIDs() []string {
	ids := make([]string, len(offers))
	for i, offer := range offers {
		ids[i] = offer.Tab.ClientID
	}
	return ids
}

func (offers Offers) of(clientID string) (tools.Offer, bool) {
	for _, offer := range offers {
		if offer.Tab.ClientID == clientID {
			return offer, true
		}
	}
	return tools.Offer{}, false
}

// FindTool returns the offers of the tool that a name means, which are none if the caller may not use it.
// If publicName is nil, the name is the tool's own. Otherwise it may also be its public name, or its prefixed one.
func (s *Service) FindTool(
	ctx context.Context, caller access.Principal, name string, publicName func(own string) string,
) (Offers, error) {
	unprefixed := strings.TrimPrefix(name, s.settings.Gateway.ToolPrefix)
	readings := []func(own string) bool{func(own string) bool { return own == name }}
	if publicName != nil {
		readings = []func(own string) bool{
			func(own string) bool { return publicName(own) == name },
			func(own string) bool { return own == name || own == unprefixed },
		}
	}

	candidates, err := s.tools.Offers(ctx, name, unprefixed)
	if err != nil {
		return nil, err
	}
	stored := pickTool(caller, candidates, readings)
	if len(stored.Open()) > 0 {
		return stored, nil
	}
	// A tab that does not push its catalog may have gained the tool since it was last asked.
	candidates, err = s.refreshedOffers(ctx)
	if err != nil {
		return nil, err
	}
	refreshed := pickTool(caller, candidates, readings)
	if len(refreshed) == 0 {
		return stored, nil
	}
	isOtherTool := func(o tools.Offer) bool { return o.Tool.Name != refreshed[0].Tool.Name }
	return append(refreshed, slices.DeleteFunc(stored, isOtherTool)...), nil
}

// pickTool keeps the offers of one tool: the first that fits the first reading of the name that any fits.
// So where two tools have one public name, a page cannot take the calls of a tab that ranks above it.
func pickTool(caller access.Principal, candidates Offers, readings []func(own string) bool) Offers {
	for _, fits := range readings {
		for _, candidate := range candidates {
			name := candidate.Tool.Name
			if fits(name) && (caller.Launch == nil || caller.Launch.Covers(name)) {
				return slices.DeleteFunc(candidates, func(o tools.Offer) bool { return o.Tool.Name != name })
			}
		}
	}
	return nil
}

// refreshedOffers returns every tool of every open tab, after asking the tabs whose catalogs are stale.
func (s *Service) refreshedOffers(ctx context.Context) (Offers, error) {
	clients, err := s.registry.Reachable(ctx)
	if err != nil {
		return nil, err
	}
	catalogs, err := s.Catalogs(ctx, clients)
	var offers Offers
	for i, catalog := range catalogs {
		for _, tool := range catalog.Tools {
			offers = append(offers, tools.Offer{Tab: clients[i], Tool: tool, Pushed: catalog.Pushed})
		}
	}
	return offers, err
}
