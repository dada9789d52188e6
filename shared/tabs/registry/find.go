package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// recentlySeen is how long a closed tab still answers to its label, index and id prefix.
const recentlySeen = time.Hour

// Search is a caller's name for a tab.
type Search struct {
	// Name is a whole id, an index from 0, a label, an id prefix or part of a label.
	Name string
	// LongClosed also matches tabs that have been closed for over an hour, as a queued command needs.
	LongClosed bool
	// Visible, if set, hides the other tabs, even from errors.
	Visible func(clientID string) bool
}

// Find returns the one tab that a name means, in any state.
// The whole id of a known tab never means another tab, and any other name must fit exactly one.
func (r *Registry) Find(ctx context.Context, s Search) (wire.Client, error) {
	byID, err := r.Get(ctx, s.Name)
	isID := err == nil
	if !isID && !fault.NotFound.Is(err) {
		return wire.Client{}, err
	}
	hidden := func(c wire.Client) bool { return s.Visible != nil && !s.Visible(c.ClientID) }
	if isID && hidden(byID) {
		return wire.Client{}, wire.NotConnected(s.Name)
	}
	if isID && byID.Credential != wire.CredentialNone {
		return byID, nil
	}

	clients, err := r.Admitted(ctx)
	if err != nil {
		return wire.Client{}, err
	}
	clients = slices.DeleteFunc(clients, hidden)
	if isID {
		return s.tokenlessByID(byID, clients)
	}
	return s.byOtherName(clients)
}

// tokenlessByID returns a tab with no credential whose id is the name. Such a page chooses its own id, and could
// choose a paired tab's label or index to get its calls. That makes the name ambiguous, unless the page is pending.
func (s Search) tokenlessByID(tab wire.Client, clients []wire.Client) (wire.Client, error) {
	index, isIndex := wire.ParseIndex(s.Name)
	for i, other := range clients {
		hasName := strings.EqualFold(other.DeviceLabel, s.Name) || (isIndex && i == index)
		if !hasName || other.Credential == wire.CredentialNone || s.isTooOld(other) {
			continue
		}
		if tab.State == wire.Pending {
			return s.byOtherName(clients)
		}
		return wire.Client{}, ambiguous(s.Name, []wire.Client{tab, other})
	}
	return tab, nil
}

func (s Search) byOtherName(clients []wire.Client) (wire.Client, error) {
	// An index counts every admitted tab, so that it agrees with the listings.
	index, isIndex := wire.ParseIndex(s.Name)
	if isIndex && 0 <= index && index < len(clients) && !s.isTooOld(clients[index]) {
		return clients[index], nil
	}
	return Match(slices.DeleteFunc(clients, s.isTooOld), s.Name)
}

func (s Search) isTooOld(c wire.Client) bool {
	return !s.LongClosed && !c.State.Reachable() && time.Since(time.UnixMilli(c.LastSeen)) > recentlySeen
}

// Match finds the one client that a name means: by id, whole label, id prefix or part of a label, in that order.
func Match(clients []wire.Client, name string) (wire.Client, error) {
	rules := []func(wire.Client) bool{
		func(c wire.Client) bool { return c.ClientID == name },
		func(c wire.Client) bool { return strings.EqualFold(c.DeviceLabel, name) },
		func(c wire.Client) bool {
			return strings.HasPrefix(c.ClientID, name) || strings.HasPrefix(c.ClientID, "client-"+name)
		},
		func(c wire.Client) bool {
			return strings.Contains(strings.ToLower(c.DeviceLabel), strings.ToLower(name))
		},
	}
	if _, isIndex := wire.ParseIndex(name); isIndex {
		rules = rules[:1] // An index that is out of range must not pick "Chrome 3", or an id that starts with 3.
	}

	var matches []wire.Client
	for _, fits := range rules {
		// A page with no credential chooses its own id and label. So when one matches, the later rules are still
		// tried on the tabs that have a credential, and a match there makes the name ambiguous.
		onlyWithCredential := len(matches) > 0
		for _, c := range clients {
			if fits(c) && (!onlyWithCredential || c.Credential != wire.CredentialNone) {
				matches = append(matches, c)
			}
		}
		if len(matches) > 1 {
			return wire.Client{}, ambiguous(name, matches)
		}
		if len(matches) == 1 && matches[0].Credential != wire.CredentialNone {
			break
		}
	}
	if len(matches) == 0 {
		return wire.Client{}, wire.NotConnected(name)
	}
	return matches[0], nil
}

func ambiguous(name string, clients []wire.Client) error {
	described := make([]string, len(clients))
	for i, c := range clients {
		described[i] = fmt.Sprintf("%s (%q)", c.ClientID, c.DeviceLabel)
		if !c.State.Reachable() {
			described[i] += " which is " + string(c.State)
		}
	}
	return fault.BadRequest.New("%q matches several clients: %s", name, strings.Join(described, ", "))
}
