package relay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"mime"
	"net/http"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

// forwardedReplyHeaders lists the headers of the server's reply that reach the host, besides the session id.
var forwardedReplyHeaders = []string{protocol.VersionHeader, "Retry-After", "Allow"}

// forwardReply passes the server's reply on to the host.
func (r *relayed) forwardReply(ctx context.Context, response *http.Response) error {
	header, err := r.replyHeader(response)
	if err != nil {
		return err
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	memory := r.API.Reserve(r.x.Who, access.ScopeRelay)
	defer memory.Release()
	if response.StatusCode == http.StatusOK && mediaType == protocol.EventStreamType {
		events := protocol.NewEventReader(response.Body, int(r.Config.Message))
		events.Reserve = memory.AtLeast // The reader keeps its largest buffer until the stream ends.
		return r.forwardEvents(ctx, header, events)
	}
	body, err := memory.Read(ctx, response.Body, func(int) {})
	if err != nil {
		return r.readFailure(err)
	}
	return r.forwardBody(response.StatusCode, header, body)
}

// forwardBody passes on a reply that is not a stream. The host's reply may have become a stream meanwhile, to keep a
// slow call alive.
func (r *relayed) forwardBody(status int, header http.Header, body []byte) error {
	succeeded := status/100 == 2
	plain := r.out.startPlain(header)
	if succeeded && (r.usesSSETransport() || !r.message.IsRequest()) { // This reply carries no response.
		r.outcome = cmp.Or(r.outcome, audit.Running)
		r.x.Text(status, nil)
		return nil
	}
	answer := r.clean(body)
	switch {
	case answer != nil && plain:
		return r.x.RawJSON(status, answer)
	case answer != nil && succeeded:
		return r.out.send(protocol.Event{Name: "message", Data: answer})
	case succeeded:
		return r.server.Failure("answered %d with neither JSON nor events", status)
	case plain:
		r.x.Text(status, bytes.ToValidUTF8(r.masker.Mask(body), []byte("?")))
		return nil
	}
	return r.server.Failure("answered %d: %.300s", status, r.masker.Mask(body))
}

func (r *relayed) readFailure(err error) error {
	if fault.TooLarge.Is(err) || errors.Is(err, protocol.ErrEventTooLarge) {
		return r.server.Failure("sent a message over the limit of %s (TABWIRE_MAX_MESSAGE)", r.Config.Message)
	}
	return r.server.Failure("sent a reply that could not be read to its end: %v", err)
}

// replyHeader returns the headers for the host.
func (r *relayed) replyHeader(response *http.Response) (http.Header, error) {
	header := http.Header{}
	for _, name := range forwardedReplyHeaders {
		if value := response.Header.Get(name); value != "" {
			header.Set(name, r.mask(value))
		}
	}
	id := response.Header.Get(protocol.SessionHeader)
	if id == "" {
		return header, nil
	}
	if id == response.Request.Header.Get(protocol.SessionHeader) {
		// Sealing the id again would give a different value, and the host expects the one that it sent.
		header.Set(protocol.SessionHeader, r.x.Request.Header.Get(protocol.SessionHeader))
		return header, nil
	}
	sealed, err := r.seal(protocol.SessionHeader, id)
	if err != nil {
		return nil, err
	}
	header.Set(protocol.SessionHeader, sealed)
	return header, nil
}

// forwardEvents passes on each event as it comes. For a request, it stops after the response.
func (r *relayed) forwardEvents(ctx context.Context, header http.Header, events *protocol.EventReader) error {
	// In the SSE transport the status waits for the endpoint event, since that endpoint may be refused.
	if !r.usesSSETransport() {
		r.out.open(header)
	}
	resumable := false
	for !r.message.IsRequest() || r.outcome == "" {
		e, err := events.Next()
		if err != nil && resumable && ctx.Err() == nil && !errors.Is(err, protocol.ErrEventTooLarge) {
			r.outcome = audit.Running // The host fetches the rest with a GET.
			return nil
		}
		if err != nil {
			return r.readFailure(err)
		}
		resumable = resumable || e.ID != ""
		if err := r.forwardEvent(e); err != nil {
			return err
		}
	}
	return nil
}

func (r *relayed) forwardEvent(e protocol.Event) error {
	cleaned := protocol.Event{Name: r.mask(e.Name), ID: r.mask(e.ID), Retry: r.mask(e.Retry)}
	if e.Name == "endpoint" && r.usesSSETransport() {
		url, err := r.relayEndpoint(string(bytes.TrimSpace(e.Data)))
		if err != nil {
			return err
		}
		cleaned.Data = []byte(url)
	} else {
		cleaned.Data = r.clean(e.Data)
	}
	return r.out.send(cleaned)
}
