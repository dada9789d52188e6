package httpapi

import (
	"github.com/tabwire/tabwire/shared/api/inflight"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	// parsedCopies is how often the text of a body is copied on its way through a tree and back.
	parsedCopies = 5
	// smallParsed is always let in, as a small body is.
	smallParsed = 256 << 10
)

// ReserveParsed is for a handler that turns a body into maps and slices, which
// can take fifty times its size. They have an allowance of their own, as large
// as that of bodies, so that calls which wait cannot keep their results out.
func (x *Exchange) ReserveParsed(body []byte) (release func(), err error) {
	limit, tree := x.api.limits.BodiesInFlight, config.Size(wire.TreeBytes(body))
	bytes := int(tree) + parsedCopies*len(body)
	if bytes <= smallParsed {
		return func() {}, nil
	}
	if tree > limit {
		return nil, fault.TooLarge.New("The JSON has so many values that it would take over %s once parsed (TABWIRE_MAX_BODIES_IN_FLIGHT)", limit)
	}
	share := x.api.parsed.Share(inflight.Holder{Principal: x.Who.Key()})
	return share.Release, share.AtLeast(bytes)
}
