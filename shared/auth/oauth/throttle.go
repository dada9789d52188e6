package oauth

import (
	"context"
	"net/netip"

	"github.com/tabwire/tabwire/shared/db/throttle"
)

// crowd is how many addresses' worth of attempts all may make together.
const crowd = 10

// attempt is something that strangers can try.
type attempt struct {
	name       string
	perAddress int
	setting    string
}

// Source is where a request came from.
type Source struct {
	Address string
	// Group, if set, has limits of its own, which nobody outside it can use up:
	// other sites' pages, or one browser that has logged in before.
	Group string
}

// keys is that of the address, and that of everyone in its group. An IPv6 host has a whole /64.
func (a attempt) keys(from Source) [2]string {
	address, all := from.Address, a.name+" "+from.Group
	if parsed, err := netip.ParseAddr(address); err == nil && parsed.Unmap().Is6() {
		address = netip.PrefixFrom(parsed, 64).Masked().String()
	}
	return [2]string{all + " " + address, all}
}

// count stops at the first limit that is passed, so one address cannot use up everyone's share.
func (s *Server) count(ctx context.Context, a attempt, from Source) error {
	limits := [2]int{a.perAddress, crowd * a.perAddress}
	for i, key := range a.keys(from) {
		if err := s.attempts.Count(ctx, key, throttle.Limit{Attempts: limits[i], Setting: a.setting}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) uncount(ctx context.Context, a attempt, from Source) error {
	for _, key := range a.keys(from) {
		if err := s.attempts.Uncount(ctx, key); err != nil {
			return err
		}
	}
	return nil
}
