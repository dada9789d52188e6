// Package target owns how a person's or a model's name for a tab becomes a client.
package target

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Sort puts clients in the order that indexes and the default target follow:
// reachable ones first, then those with a credential, then the oldest.
// Heartbeats do not change it.
func Sort(clients []wire.Client) {
	slices.SortFunc(clients, func(a, b wire.Client) int {
		return cmp.Or(
			cmp.Compare(rank(a), rank(b)),
			cmp.Compare(a.ConnectedAt, b.ConnectedAt),
			cmp.Compare(a.ClientID, b.ClientID),
		)
	})
}

func rank(c wire.Client) int {
	switch {
	case !c.State.Reachable():
		return 2
	case c.Credential == wire.CredentialNone:
		return 1
	default:
		return 0
	}
}

// Resolve finds the one client that name means among sorted clients: by id,
// index, whole label, id prefix or part of a label, in that order. People count
// from 1 and MCP tools from 0, which firstIndex says.
func Resolve(clients []wire.Client, name string, firstIndex int) (wire.Client, error) {
	lower := strings.ToLower(name)
	rules := []func(int, wire.Client) bool{
		func(_ int, c wire.Client) bool { return c.ClientID == name },
		func(i int, _ wire.Client) bool { return strconv.Itoa(i+firstIndex) == name },
		func(_ int, c wire.Client) bool { return strings.EqualFold(c.DeviceLabel, name) },
		func(_ int, c wire.Client) bool {
			return strings.HasPrefix(c.ClientID, name) || strings.HasPrefix(c.ClientID, "client-"+name)
		},
		func(_ int, c wire.Client) bool { return strings.Contains(strings.ToLower(c.DeviceLabel), lower) },
	}
	if IsIndex(name) {
		rules = rules[:2] // An index that is out of range must not pick "Chrome 3" or an id that starts with 3.
	}
	var matches []wire.Client
	for _, rule := range rules {
		// A page with no credential chooses its own id and label, so it must not win a name from one that has a credential.
		first := len(matches) == 0
		for i, c := range clients {
			if rule(i, c) && (first || c.Credential != wire.CredentialNone) {
				matches = append(matches, c)
			}
		}
		if len(matches) > 1 {
			return wire.Client{}, fault.BadRequest.New("%q matches several clients: %s", name, describe(matches))
		}
		if len(matches) == 1 && matches[0].Credential != wire.CredentialNone {
			break
		}
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	return wire.Client{}, fault.ClientOffline.New("No client matches %q", name)
}

// indexMax is the first number that is read as text rather than as an index.
const indexMax = 1000

// IsIndex reports whether a name is read as a position in the list of clients.
func IsIndex(name string) bool {
	number, err := strconv.Atoi(name)
	return err == nil && strconv.Itoa(number) == name && number < indexMax
}

func describe(clients []wire.Client) string {
	names := make([]string, len(clients))
	for i, c := range clients {
		names[i] = fmt.Sprintf("%s (%q)", c.ClientID, c.DeviceLabel)
	}
	return strings.Join(names, ", ")
}
