package calls

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/registry"
	"github.com/tabwire/tabwire/shared/tabs/tools"
	"github.com/tabwire/tabwire/shared/tabs/toolschema"
)

// resolve chooses the tab for a command, and reads that tab's version of the tool, if there is one.
// A tab that the caller named may be sent a tool that is not in its catalog, as ShadowClaw's callers do.
func (s *Service) resolve(ctx context.Context, r Request, tool string) (tools.Offer, error) {
	if r.ClientID == "" && tool != "" {
		offers, err := s.FindTool(ctx, r.Caller, tool, nil)
		if err != nil {
			return tools.Offer{}, err
		}
		if len(offers) == 0 {
			return tools.Offer{}, NoTabOffers(tool)
		}
		return s.resolveAmong(ctx, r, offers)
	}

	tab, err := s.FindTab(ctx, r.Caller, r.ClientID, r.Queue)
	if err != nil {
		return tools.Offer{}, err
	}
	if !tab.State.Admitted() {
		return tools.Offer{}, notAdmitted(tab)
	}
	if tool == "" {
		return tools.Offer{Tab: tab}, nil
	}
	return s.tools.OfferOf(ctx, tab, tool)
}

// FindTab returns the tab that a name means, in any state. With no name it returns the caller's active tab, or for a
// caller who has none the first that is reachable. longClosed also matches tabs that were closed over an hour ago.
func (s *Service) FindTab(
	ctx context.Context, caller access.Principal, name string, longClosed bool,
) (wire.Client, error) {
	if name != "" {
		return s.registry.Find(ctx, registry.Search{Name: name, LongClosed: longClosed})
	}
	active, err := s.activeTab(ctx, caller)
	if err != nil {
		return wire.Client{}, err
	}
	if active.ClientID != "" {
		return active, checkActiveIsOpen(active)
	}
	reachable, err := s.registry.Reachable(ctx)
	if err != nil {
		return wire.Client{}, err
	}
	if len(reachable) == 0 {
		return wire.Client{}, fault.ClientOffline.New("No tab is connected")
	}
	return reachable[0], nil
}

// resolveAmong chooses one of the tabs that offer a tool.
func (s *Service) resolveAmong(ctx context.Context, r Request, offers Offers) (tools.Offer, error) {
	var tab wire.Client
	var err error
	if r.ClientID != "" {
		tab, err = s.namedAmong(ctx, r, offers)
	} else {
		tab, err = s.defaultAmong(ctx, r.Caller, offers)
	}
	if err != nil {
		return tools.Offer{}, err
	}
	if offer, found := offers.of(tab.ClientID); found {
		return offer, nil
	}
	if !tab.State.Admitted() {
		return tools.Offer{}, notAdmitted(tab)
	}
	open := strings.Join(offers.Open().ClientIDs(), ", ")
	if open == "" {
		return tools.Offer{}, NoTabOffers(offers[0].Tool.Name)
	}
	return tools.Offer{}, fault.BadRequest.New("Client %s does not offer %s; these do: %s",
		tab.ClientID, offers[0].Tool.Name, open)
}

func (s *Service) namedAmong(ctx context.Context, r Request, offers Offers) (wire.Client, error) {
	if offer, found := offers.of(r.ClientID); found && offer.Tab.Credential != wire.CredentialNone {
		return offer.Tab, nil // This is what the registry would find.
	}
	search := registry.Search{Name: r.ClientID, LongClosed: r.Queue}
	if r.Caller.Launch != nil { // A launched agent learns nothing of the tabs that lack its tool.
		ids := offers.ClientIDs()
		search.Visible = func(clientID string) bool { return slices.Contains(ids, clientID) }
	}
	return s.registry.Find(ctx, search)
}

// defaultAmong returns the caller's active tab if that tab's site offers the tool, and otherwise the first open tab
// that offers it. A tab whose version of the tool cannot be listed to hosts is the default only if there is no other.
func (s *Service) defaultAmong(ctx context.Context, caller access.Principal, offers Offers) (wire.Client, error) {
	active, err := s.activeTab(ctx, caller)
	if err != nil {
		return wire.Client{}, err
	}
	onActiveSite := func(o tools.Offer) bool {
		return o.Tab.ClientID == active.ClientID || (active.Origin != "" && o.Tab.Origin == active.Origin)
	}
	if slices.ContainsFunc(offers, onActiveSite) {
		return active, checkActiveIsOpen(active)
	}

	open := offers.Open()
	if len(open) == 0 {
		return wire.Client{}, NoTabOffers(offers[0].Tool.Name)
	}
	for _, offer := range open {
		if toolschema.Parse(offer.Tool.InputSchema).Problem == nil {
			return offer.Tab, nil
		}
	}
	return open[0].Tab, nil
}

// activeTab returns a zero client if the caller has chosen none.
func (s *Service) activeTab(ctx context.Context, caller access.Principal) (wire.Client, error) {
	clientID, err := s.registry.Active(ctx, caller)
	if err != nil || clientID == "" {
		return wire.Client{}, err
	}
	return s.registry.Get(ctx, clientID)
}

func checkActiveIsOpen(active wire.Client) error {
	if active.State.Reachable() {
		return nil
	}
	return fault.ClientOffline.New("The active tab %s (%q) is %s, and no other takes its calls: "+
		"open it, name a tab, or change or clear it with the MCP tool shadowclaw_server_set_active_client",
		active.ClientID, active.DeviceLabel, active.State)
}

func notAdmitted(tab wire.Client) error {
	if tab.State == wire.Revoked {
		return fault.ClientOffline.New("%v. It is revoked", wire.NotConnected(tab.ClientID))
	}
	return fault.ClientOffline.New("%v. It is %s: if you trust the page at %s, `tabwire clients approve` lets it in",
		wire.NotConnected(tab.ClientID), tab.State, cmp.Or(tab.Origin, "an unknown origin"))
}

// NoTabOffers is the error for a tool that no open tab has.
func NoTabOffers(tool string) error {
	return fault.NotFound.New("No connected tab offers the tool %.300s now: check its name, and that its page is open",
		tool)
}
