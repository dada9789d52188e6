package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/registry/internal/store"
)

// Search is a caller's name for a tab.
type Search struct {
	// Name is a whole id, an index from 0, a label, an id prefix or part of a label.
	Name string
	// LongClosed is for a queued command. It also matches tabs that have been closed for over an hour,
	// and lets an index mean a closed tab.
	LongClosed bool
	// Visible, if set, hides the other tabs, even from errors.
	Visible func(clientID string) bool
}

func (s Search) hides(c wire.Client) bool { return s.Visible != nil && !s.Visible(c.ClientID) }

// Find returns the one tab that a name means, in any state.
// The whole id of a known tab never means another tab, and any other name must fit exactly one.
func (r *Registry) Find(ctx context.Context, s Search) (wire.Client, error) {
	tab, err := r.Get(ctx, s.Name)
	if fault.NotFound.Is(err) {
		return r.findByOtherName(ctx, s)
	}
	if err != nil {
		return wire.Client{}, err
	}

	// A page with no credential chooses its own id, and could choose another tab's label or index to get its calls.
	var namesakes []wire.Client
	if tab.Credential == wire.CredentialNone {
		namesakes, err = r.withLabelOrIndex(ctx, s)
		if err != nil {
			return wire.Client{}, err
		}
	}
	if len(namesakes) > 0 && !tab.State.Admitted() { // A pending or revoked page cannot even make a name ambiguous.
		return r.findByOtherName(ctx, s)
	}
	if s.hides(tab) {
		return wire.Client{}, wire.NotConnected(s.Name)
	}
	for _, other := range namesakes {
		if other.Credential != wire.CredentialNone {
			return wire.Client{}, ambiguous(s.Name, []wire.Client{tab, other})
		}
	}
	return tab, nil
}

func (r *Registry) findByOtherName(ctx context.Context, s Search) (wire.Client, error) {
	clients, err := r.candidates(ctx, s, "")
	if err != nil {
		return wire.Client{}, err
	}
	if tab, found := s.atIndex(clients); found {
		return tab, nil
	}
	return Match(clients, s.Name)
}

// withLabelOrIndex returns the tab that has the name as its index, or the tabs that have it as their whole label.
func (r *Registry) withLabelOrIndex(ctx context.Context, s Search) ([]wire.Client, error) {
	if _, isIndex := wire.ParseIndex(s.Name); !isIndex {
		return r.candidates(ctx, s, s.Name)
	}
	clients, err := r.candidates(ctx, s, "")
	if tab, found := s.atIndex(clients); found {
		return []wire.Client{tab}, nil
	}
	return nil, err
}

// candidates returns the tabs that the search may match, in the order of their indexes. An empty label means any.
func (r *Registry) candidates(ctx context.Context, s Search, label string) ([]wire.Client, error) {
	clients, err := r.admitted(ctx, store.ListAdmittedParams{LongClosed: s.LongClosed, Label: label})
	return slices.DeleteFunc(clients, s.hides), err
}

// atIndex counts closed tabs only if all of them are candidates, since only then does it agree with the listings.
func (s Search) atIndex(clients []wire.Client) (tab wire.Client, found bool) {
	index, isIndex := wire.ParseIndex(s.Name)
	if !isIndex || index < 0 || index >= len(clients) {
		return wire.Client{}, false
	}
	return clients[index], s.LongClosed || clients[index].State.Reachable()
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
