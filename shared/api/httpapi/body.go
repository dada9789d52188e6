package httpapi

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/tabwire/tabwire/shared/api/inflight"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Reservation is the share of a message that has yet to be read.
type Reservation struct {
	inflight.Share
	api    *API
	sender access.Subject // "" if it has shown no credential
}

// Reserve returns an empty share for a message from a principal, which was let in by a scope.
func (a *API) Reserve(who access.Principal, as access.Scope) Reservation {
	return Reservation{a.inFlight.Share(inflight.Holder{Principal: who.Key(), Tab: as == access.ScopeClient}), a, who.Subject}
}

// A message that outgrows its first buffer is read in pieces, and joined once
// it is whole. So one that is refused halfway leaves no garbage.
type piece [64 << 10]byte

var sparePieces = sync.Pool{New: func() any { return new(piece) }}

// Read returns one message. The share grows as the bytes arrive, so announcing
// a large body reserves nothing. progress is told the size so far.
func (r *Reservation) Read(ctx context.Context, from io.Reader, progress func(bytes int)) ([]byte, error) {
	var full [][]byte
	current, size := make([]byte, 0, 1024), 0
	for {
		switch {
		case len(current) < cap(current):
		case size < inflight.Small:
			current = slices.Grow(current, 3*size)
		default:
			next := sparePieces.Get().(*piece)
			defer sparePieces.Put(next)
			full, current = append(full, current), next[:0]
		}
		n, err := from.Read(current[len(current):cap(current)])
		current, size = current[:len(current)+n], size+n
		if refusal := r.grow(ctx, size-n, size); refusal != nil {
			return nil, refusal
		}
		switch ended := errors.Is(err, io.EOF); {
		case ended && full == nil:
			return current, nil
		case ended:
			return bytes.Join(append(full, current), nil), nil
		case err != nil:
			return nil, err
		}
		progress(size)
	}
}

func (r *Reservation) grow(ctx context.Context, from, to int) error {
	outgrowsSmall := from <= inflight.Small && to > inflight.Small
	switch {
	case config.Size(to) > r.api.limits.Message:
		return r.api.tooLarge()
	case outgrowsSmall && (r.sender == "" || (r.sender.NeedsApproval() && !r.api.options.IsApproved(ctx, r.sender))):
		// Or any page on the web could use up the memory that results need.
		return fault.TooLarge.New("The message is over the limit of %s for a sender that is not paired or approved", config.Size(inflight.Small))
	}
	return r.AtLeast(to)
}

func (a *API) tooLarge() error {
	return fault.TooLarge.New("The message is over the limit of %s (TABWIRE_MAX_MESSAGE)", a.limits.Message)
}

// reserve readies the empty shares of the body and the reply, for whoever has been let in so far.
func (x *Exchange) reserve(as access.Scope) {
	x.body = x.api.Reserve(x.Who, as)
	x.replyShare = x.body.Share
}

// Body reads the request's body, which counts as in flight until the handler
// returns or calls [Exchange.ReleaseBody].
func (x *Exchange) Body() ([]byte, error) {
	limits := x.api.limits
	if config.Size(x.Request.ContentLength) > limits.Message {
		return nil, x.leaveUnread(x.api.tooLarge())
	}
	start := time.Now()
	extend := func(bytes int) {
		x.setReadDeadline(time.Now().Add(limits.Patience(start, bytes)))
	}
	if x.Request.ContentLength != 0 {
		extend(0)
	}
	body, err := x.body.Read(x.Context(), x.Request.Body, extend)
	if _, ours := errors.AsType[*fault.Error](err); ours {
		return nil, x.leaveUnread(err)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fault.SlowBody.New("The body is arriving too slowly, or stopped for %s (TABWIRE_MAX_STALL)", limits.Stall)
	}
	if err != nil {
		return nil, fault.BadRequest.New("The body was cut short: %v", err)
	}
	x.setReadDeadline(time.Time{}) // Or it would end a long wait.
	if x.Audit != nil {
		x.Audit.HashArguments(body)
	}
	return body, nil
}

// leaveUnread has net/http pause before it closes the connection, whose reset could otherwise
// overtake the refusal. Tripping a MaxBytesReader is the one way to ask for that.
func (x *Exchange) leaveUnread(refusal error) error {
	_, _ = io.ReadAll(http.MaxBytesReader(x.out.Unwrap(), io.NopCloser(bytes.NewReader([]byte{0})), 0))
	return refusal
}

// Decode parses the request's body. An empty one leaves the value as it is.
func (x *Exchange) Decode(into any) error {
	body, err := x.Body()
	if err != nil || len(body) == 0 {
		return err
	}
	return wire.Decode(body, into)
}

// DecodeStrict is [wire.DecodeStrict] on the request's body.
func (x *Exchange) DecodeStrict(into any) error {
	body, err := x.Body()
	if err != nil {
		return err
	}
	return wire.DecodeStrict(body, into)
}

// ReleaseBody is for a handler that is done with the body, and goes on to wait.
func (x *Exchange) ReleaseBody() { x.body.Release() }

// Lambda has no deadlines, and needs none: it gets requests whole.
func (x *Exchange) setReadDeadline(t time.Time) {
	_ = http.NewResponseController(x.Writer).SetReadDeadline(t)
}
