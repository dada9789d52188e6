package oauth

import (
	"context"
	"net/netip"

	"github.com/tabwire/tabwire/shared/db/throttle"
)

// groupLimitFactor is the limit for a whole group of sources, as a multiple of the limit for one address.
const groupLimitFactor = 10

// attemptLimit limits one kind of request that needs no authentication.
type attemptLimit struct {
	name       string
	perAddress int
	setting    string // The setting that the refusal names.
}

// Source is where a request came from.
type Source struct {
	Address string
	// Group separates the counts of sources, so that one group cannot use up another's attempts. The groups
	// are the pages of other sites, each browser that has logged in before, and "" for everyone else.
	Group string
}

// keys returns the throttle keys of a source. An IPv6 address counts as its whole /64, since one host can
// use all of that.
func (l attemptLimit) keys(from Source) (addressKey, groupKey string) {
	address := from.Address
	if parsed, err := netip.ParseAddr(address); err == nil && parsed.Unmap().Is6() {
		address = netip.PrefixFrom(parsed, 64).Masked().String()
	}
	groupKey = l.name + " " + from.Group
	return groupKey + " " + address, groupKey
}

// countAttempt counts against the address, and then against its group. An attempt over the address's limit
// does not count against the group, so one address cannot use up everyone's attempts.
func (s *Server) countAttempt(ctx context.Context, l attemptLimit, from Source) error {
	addressKey, groupKey := l.keys(from)
	addressLimit := throttle.Limit{Attempts: l.perAddress, Setting: l.setting}
	if err := s.attempts.Count(ctx, addressKey, addressLimit); err != nil {
		return err
	}
	groupLimit := throttle.Limit{Attempts: groupLimitFactor * l.perAddress, Setting: l.setting}
	return s.attempts.Count(ctx, groupKey, groupLimit)
}

func (s *Server) uncountAttempt(ctx context.Context, l attemptLimit, from Source) error {
	addressKey, groupKey := l.keys(from)
	if err := s.attempts.Uncount(ctx, addressKey); err != nil {
		return err
	}
	return s.attempts.Uncount(ctx, groupKey)
}
