package server

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// What a host can be asked for.
const (
	MethodElicit = "elicitation/create"
	MethodSample = "sampling/createMessage"
	MethodRoots  = "roots/list"
)

var capabilityFor = map[string]string{MethodElicit: "elicitation", MethodSample: "sampling", MethodRoots: "roots"}

// capabilities is those of a host's that matter to us, in a form that parses to itself.
type capabilities map[string]struct{}

func parseCapabilities(declared json.RawMessage) capabilities {
	var host struct {
		Elicitation     *struct{ Form, URL json.RawMessage }
		Sampling, Roots *struct{}
	}
	_ = json.Unmarshal(declared, &host) // What is malformed is not declared.
	has := capabilities{}
	for method, declared := range map[string]bool{
		// We ask with forms, which a host has unless it names only another mode.
		MethodElicit: host.Elicitation != nil && (host.Elicitation.Form != nil || host.Elicitation.URL == nil),
		MethodSample: host.Sampling != nil,
		MethodRoots:  host.Roots != nil,
	} {
		if declared {
			has[capabilityFor[method]] = struct{}{}
		}
	}
	return has
}

// Can reports whether [Request.Ask] can put a method to the host.
func (r *Request) Can(method string) bool {
	_, declared := r.capabilities[capabilityFor[method]]
	return declared && (r.modern || (r.Ticket != "" && r.Streams()))
}

// InputRequest is one thing asked of the host.
type InputRequest struct {
	Method string `json:"method"`
	Params any    `json:"params"`
}

// Question is what a request needs from the host before it can go on.
type Question struct {
	Requests map[string]InputRequest
	// State comes back as [Request.State].
	State string
	// QuestionObsolete, if set, is polled while a legacy host is being waited for. Ask returns [ErrUnanswered] once it says so.
	QuestionObsolete func() bool
}

// inputRequired ends a round of the modern era.
type inputRequired struct{ Question }

func (*inputRequired) Error() string { return "input required" }

// IsInputRequired reports whether an error of [Request.Ask] only ends this round.
func IsInputRequired(err error) bool {
	_, is := errors.AsType[*inputRequired](err)
	return is
}

// ErrUnanswered means that a legacy host did not answer in time, or answered with an error.
var ErrUnanswered = fault.Expired.New("The host gave no answer to the question")

// Ask returns the host's response to each request, by key.
//
// In the legacy era it waits for them. In the modern era it returns them if
// the request brought them; otherwise it returns an error that the backend
// must pass on. The host then repeats the request, and the backend asks again.
func (r *Request) Ask(ctx context.Context, q Question) (map[string]json.RawMessage, error) {
	missing := capabilities{}
	for _, request := range q.Requests {
		if !r.Can(request.Method) {
			missing[capabilityFor[request.Method]] = struct{}{}
		}
	}
	if len(missing) > 0 {
		return nil, &Error{codeMissingCapability, "The host lacks a capability that this request needs", struct {
			Required capabilities `json:"requiredCapabilities"`
		}{missing}}
	}
	responses := map[string]json.RawMessage{}
	for _, key := range slices.Sorted(maps.Keys(q.Requests)) {
		response := r.responses[key]
		if !r.modern {
			var err error
			if response, err = r.askInSession(ctx, q.Requests[key], q.QuestionObsolete); err != nil {
				return nil, err
			}
		}
		if !wire.IsObject(response) {
			return nil, &inputRequired{q}
		}
		responses[key] = response
	}
	for key := range responses {
		delete(r.responses, key) // Each answers one question only.
	}
	return responses, nil
}

// Response is what the request brought under a key, whether or not it was asked for.
func (r *Request) Response(key string) json.RawMessage { return r.responses[key] }

// ForgetResponses makes [Request.Ask] ask afresh.
func (r *Request) ForgetResponses() { r.responses = nil }

// hostReply is a legacy host's reply, on its way between instances.
type hostReply struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  json.RawMessage `json:"error,omitempty"`
}

const (
	// answerTime is how long a person gets, in either era.
	answerTime = 10 * time.Minute
	// KeepAliveInterval is how often a slow call should call [Request.KeepAlive].
	KeepAliveInterval = 15 * time.Second
)

func (r *Request) askInSession(ctx context.Context, request InputRequest, moot func() bool) (json.RawMessage, error) {
	asked, pinged := time.Now(), time.Now()
	stored, err := r.post.Sessions.Request(ctx, r.post.session, func(id string) error {
		if r.post.out.send(outgoing{"2.0", id, request.Method, request.Params}) != nil {
			return context.Canceled
		}
		return nil
	}, func() bool {
		if time.Since(pinged) > KeepAliveInterval {
			pinged = time.Now()
			r.KeepAlive()
		}
		return time.Since(asked) < answerTime && (moot == nil || !moot())
	})
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	var reply hostReply
	if json.Unmarshal(stored, &reply) != nil || !wire.IsObject(reply.Result) {
		return nil, ErrUnanswered
	}
	return reply.Result, nil
}

// Elicited is a person's response to a form.
type Elicited struct {
	// Action is accept, decline or cancel.
	Action  string          `json:"action"`
	Content json.RawMessage `json:"content"`
}

// Form is one question for the person behind the host.
type Form struct {
	Key     string          `json:"-"`
	Message string          `json:"message"`
	Schema  json.RawMessage `json:"requestedSchema"`
}

// Elicit is [Request.Ask] for one form. A response that makes no sense counts as cancel.
func (r *Request) Elicit(ctx context.Context, form Form, state string, moot func() bool) (Elicited, error) {
	responses, err := r.Ask(ctx, Question{map[string]InputRequest{form.Key: {MethodElicit, form}}, state, moot})
	var elicited Elicited
	_ = json.Unmarshal(responses[form.Key], &elicited)
	if elicited.Action != "accept" && elicited.Action != "decline" {
		elicited.Action = "cancel"
	}
	if elicited.Action != "accept" || !wire.IsObject(elicited.Content) {
		elicited.Content = nil
	}
	return elicited, err
}
