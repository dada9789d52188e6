package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/target"
)

// firstIndex is the number of the first row of `tabwire clients`.
const firstIndex = 1

// tabDirectory knows which tabs there are, and what they offer.
type tabDirectory interface {
	Clients(ctx context.Context, all bool) ([]wire.Client, error)
	Catalogs(ctx context.Context, clientID string) ([]wire.Catalog, error)
}

func (a *app) connectAdvice() string {
	if a.peers != nil {
		return "Give a tab's peer id to --client, or run `tabwire webrtc listen` and have the tab dial it."
	}
	return "Run `tabwire pair`, and open the link that it prints."
}

// allClients lists every client, in the order that gives them their numbers.
func (a *app) allClients(ctx context.Context) ([]wire.Client, error) {
	clients, err := a.tabs.Clients(ctx, true)
	target.Sort(clients)
	return clients, err
}

// pick chooses the client for a command: the one named, else the first
// reachable one that offers tool, else the first reachable one.
func (a *app) pick(ctx context.Context, f *commandFlags, tool string) (wire.Client, error) {
	clients, err := a.allClients(ctx)
	if err != nil {
		return wire.Client{}, err
	}
	if a.peers != nil && f.client != "" && !target.IsIndex(string(f.client)) {
		// Any peer can be dialled, so part of an id must not stand for a connected one.
		return wire.Client{ClientID: string(f.client), DeviceLabel: string(f.client)}, nil
	}
	if f.client != "" {
		return resolve(clients, string(f.client), !f.queue)
	}
	candidates := reachable(clients)
	if len(candidates) == 0 {
		return wire.Client{}, a.noTab(clients, f.queue)
	}
	if tool != "" && len(candidates) > 1 {
		catalogs, err := a.tabs.Catalogs(ctx, "")
		if err != nil {
			return wire.Client{}, err
		}
		for _, client := range candidates {
			if slices.ContainsFunc(toolsOf(catalogs, client.ClientID), func(t wire.Tool) bool { return t.Name == tool }) {
				return client, nil
			}
		}
	}
	return candidates[0], nil
}

func (a *app) noTab(clients []wire.Client, queue bool) error {
	err := errors.New("no tab is connected")
	switch {
	case queue && len(clients) > 0:
		return advise(err, "Name an offline one with --client; `tabwire clients --all` lists them.")
	case slices.ContainsFunc(clients, func(c wire.Client) bool { return c.State == wire.Pending }):
		return advise(err, "One awaits approval: see `tabwire clients`. Or run `tabwire pair` to connect another.")
	default:
		return advise(err, "%s", a.connectAdvice())
	}
}

// resolve finds the client that name means. With preferReachable, a tab that is
// open wins a tie with closed ones, which are remembered for a month.
func resolve(clients []wire.Client, name string, preferReachable bool) (wire.Client, error) {
	// Any page can become pending under any id and label, so those keep their
	// numbers but cannot take a name, or make one ambiguous.
	admitted := slices.Clone(clients)
	for i, c := range admitted {
		if shutOut(c) {
			admitted[i] = wire.Client{State: c.State}
		}
	}
	client, err := target.Resolve(admitted, name, firstIndex)
	if fault.BadRequest.Is(err) && preferReachable {
		if open, ok := reachableAmongBest(admitted, name); ok {
			return open, nil
		}
	}
	if fault.ClientOffline.Is(err) || shutOut(client) {
		client, err = target.Resolve(clients, name, firstIndex)
	}
	switch {
	case err != nil:
		return wire.Client{}, advise(err, "Pass an id or a number from `tabwire clients --all`.")
	case shutOut(client):
		return wire.Client{}, advise(fmt.Errorf("client %q from %s is %s", client.ClientID, client.Origin, client.State),
			"If you trust that page, run `tabwire clients approve %s`.", shellWord(client.ClientID))
	}
	return client, nil
}

// reachableAmongBest finds the one reachable client that name fits, provided
// that it fits no other client better: "Shop" must not come to mean "Shop admin".
func reachableAmongBest(clients []wire.Client, name string) (wire.Client, bool) {
	open, err := target.Resolve(reachable(clients), name, firstIndex)
	if err != nil {
		return wire.Client{}, false
	}
	return open, !slices.ContainsFunc(clients, func(other wire.Client) bool {
		winner, err := target.Resolve([]wire.Client{open, other}, name, firstIndex)
		return err == nil && winner.ClientID != open.ClientID
	})
}

func shutOut(c wire.Client) bool { return c.State == wire.Pending || c.State == wire.Revoked }

func reachable(clients []wire.Client) []wire.Client {
	return slices.DeleteFunc(slices.Clone(clients), func(c wire.Client) bool { return !c.State.Reachable() })
}

func toolsOf(catalogs []wire.Catalog, clientID string) []wire.Tool {
	for _, catalog := range catalogs {
		if catalog.ClientID == clientID {
			return catalog.Tools
		}
	}
	return nil
}
