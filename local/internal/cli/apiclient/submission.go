package apiclient

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// detachRetryMax keeps a caller that did not want to wait from retrying for a day.
const detachRetryMax = time.Minute

// ErrNotSent is returned by [Submission.Cancel] when the server cannot have the command.
var ErrNotSent = errors.New("the command was not sent")

// Submission is one command on its way. All its requests carry one idempotency
// key, so however often they are repeated, the command runs at most once.
// It is for one goroutine.
type Submission struct {
	client  *Client
	request wire.CommandRequest
	key     string
	timeout time.Duration

	id      string // once a reply has named it
	inDoubt bool   // a request may have been stored without our hearing so
}

// Submission prepares a command, and sends nothing yet. The request's Wait is ignored.
func (c *Client) Submission(r wire.CommandRequest) *Submission {
	r.Wait = nil
	timeout := cmp.Or(time.Duration(r.TimeoutMs)*time.Millisecond, wire.CommandTimeout)
	return &Submission{client: c, request: r, key: rand.Text(), timeout: timeout}
}

// Wait sends the command and returns the tab's answer, which may be a failure.
// If the server may have the command and did not say how it ended, the error is
// an [*UnsettledError].
func (s *Submission) Wait(ctx context.Context) (wire.Result, error) {
	// A tool at work and a stalled connection look alike, so the request is
	// repeated after each silence, and at least once within the grace.
	config := s.client.config
	r := s.post(s.request)
	r.patience = min(config.Patience, s.timeout+config.Grace/2)

	var result wire.Result
	err := s.send(ctx, r, s.timeout, &result)
	if fault.StillRunning.Is(err) && s.id != "" {
		command, err := s.client.await(ctx, s.id, time.Now().Add(s.timeout), nil)
		if err != nil {
			return wire.Result{}, &UnsettledError{s.id, err}
		}
		return Outcome(command)
	}
	return result, s.unsettled(err)
}

// Follow is [Submission.Wait] that also passes on the tab's latest progress, about twice a second.
func (s *Submission) Follow(ctx context.Context, report func(wire.Progress)) (wire.Result, error) {
	command, err := s.Detach(ctx)
	if err != nil {
		return wire.Result{}, err
	}
	s.id = command.CommandID
	if command, err = s.client.await(ctx, s.id, time.Now().Add(s.timeout), report); err != nil {
		return wire.Result{}, &UnsettledError{s.id, err}
	}
	return Outcome(command)
}

// Detach sends the command and returns as soon as it is stored.
func (s *Submission) Detach(ctx context.Context) (wire.Command, error) {
	var command wire.Command
	err := s.send(ctx, s.postDetached(), min(s.timeout, detachRetryMax), &command)
	return command, s.unsettled(err)
}

// Cancel asks the server, once, to cancel a command whose Wait or Detach was interrupted.
func (s *Submission) Cancel(ctx context.Context) (wire.Command, error) {
	if s.id == "" {
		if !s.inDoubt {
			return wire.Command{}, ErrNotSent
		}
		// A blocking request names its command only at the end. A repeat that does
		// not wait names it now, if only in the conflict over its changed body.
		var command wire.Command
		err := s.client.do(ctx, s.postDetached(), &command)
		if e, ok := errors.AsType[*fault.Error](err); ok {
			command.CommandID = e.CommandID
		}
		if s.id = command.CommandID; s.id == "" {
			return wire.Command{}, &UnsettledError{Err: cmp.Or[error](err, s.client.foreign(http.StatusAccepted))}
		}
	}
	command, err := s.client.CommandCancel(ctx, s.id)
	if err != nil {
		return wire.Command{}, &UnsettledError{s.id, err}
	}
	return command, nil
}

func (s *Submission) post(body wire.CommandRequest) request {
	return request{method: http.MethodPost, path: controlPath + "/command", body: wire.Encode(body), key: s.key}
}

func (s *Submission) postDetached() request {
	body := s.request
	body.Wait = new(false)
	return s.post(body)
}

func (s *Submission) send(ctx context.Context, r request, retryFor time.Duration, into any) error {
	return s.client.retry(ctx, time.Now().Add(retryFor+s.client.config.Grace), func() error {
		err := s.client.do(ctx, r, into)
		s.inDoubt = s.inDoubt || mayHaveArrived(err)
		if e, ok := errors.AsType[*fault.Error](err); ok {
			s.id = cmp.Or(e.CommandID, s.id)
		}
		return err
	})
}

// unsettled marks an error that is not the server's last word on a command that it may have.
func (s *Submission) unsettled(err error) error {
	settled := fault.Expired.Is(err) || fault.Cancelled.Is(err) || fault.Unknown.Is(err) || fault.ClientOffline.Is(err)
	if err == nil || settled || !s.inDoubt {
		return err
	}
	return &UnsettledError{s.id, err}
}
