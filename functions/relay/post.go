package relay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

func (p *pass) post() (err error) {
	body, err := p.x.Body()
	if err != nil {
		return err
	}
	release, err := p.x.ReserveParsed(body)
	if err != nil {
		return err
	}
	defer release()
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		return p.refuseBatch(body)
	}
	var failure error
	named, err := p.message.parse(body)
	if p.message.Method == methodCall {
		p.record = p.beginRecord(named)
		defer func() {
			p.record.Override, p.record.Size = p.outcome, int64(p.size)
			p.record.End(cmp.Or(failure, errNoAnswer))
		}()
	}
	if err == nil {
		err = server.CheckRouting(p.x.Request.Header, p.message.Method, named.Name, named.URI)
	}
	if err != nil {
		p.outcome = audit.Denied
		if mismatch, ok := errors.AsType[*server.Error](err); ok {
			return p.x.RawJSON(http.StatusBadRequest, errorFor(p.message.ID, mismatch))
		}
		return err
	}
	id := p.message.ID
	if !p.message.isRequest() {
		id = nil
	}
	failure = p.deliver(named.Name)
	return p.out.finish(id, failure)
}

// errNoAnswer is how a call ended whose answer was not seen to come from the server.
var errNoAnswer = errors.New("the server did not answer the call")

func (p *pass) beginRecord(call params) *audit.Record {
	record := p.Audit.NewRecord(p.x.Context(), p.x.Who, "relay", call.Name)
	record.Target = p.x.Request.PathValue("slug")
	record.HashArguments(wire.Canonical(call.Arguments))
	return record
}

// refuseBatch records the first few of the calls in it.
func (p *pass) refuseBatch(body []byte) error {
	const recordedMax = 20
	elements, _ := wire.Elements("batch", body, recordedMax)
	for _, element := range elements {
		var m message
		if call, _ := m.parse(element); m.Method == methodCall {
			record := p.beginRecord(call)
			record.Override = audit.Denied
			record.End(nil)
		}
	}
	return fault.BadRequest.New("The passthrough takes no batches: send one message at a time")
}

// deliver sends the message up, or answers in the server's place.
func (p *pass) deliver(tool string) error {
	if err := p.findServer(); err != nil {
		return err
	}
	answer := p.ownAnswer(tool)
	if answer == nil {
		p.narrowSubscription()
		return p.forward(wire.Encode(p.message))
	}
	p.outcome = audit.Denied
	switch {
	case !p.message.isRequest():
		return fault.Forbidden.New("This launch may not send %.100q to %s", p.message.Method, p.server.Slug)
	case p.isSSE():
		p.message = standIn(answer)
		p.x.Request.Header.Del("Mcp-Method")
		return p.forward(wire.Encode(p.message))
	}
	return p.x.RawJSON(http.StatusOK, answer)
}

const methodListen = "subscriptions/listen"

// forTools is the requests that using a server's tools takes. A task is a call's handle.
var forTools = []string{
	"initialize", "server/discover", "ping", "logging/setLevel", "tools/list", methodCall, methodListen,
	"tasks/get", "tasks/result", "tasks/update", "tasks/cancel",
}

// listFields names the result's field, for each list that a host asks for unbidden once it sees the capability.
var listFields = map[string]string{
	"resources/list": "resources", "resources/templates/list": "resourceTemplates", "prompts/list": "prompts",
}

// ownAnswer is the policy. It is nil for a message that may go up.
func (p *pass) ownAnswer(tool string) []byte {
	m, launch := p.message, p.x.Who.Launch
	refuse := func(code int, format string, args ...any) []byte {
		return errorFor(m.ID, &server.Error{Code: code, Message: fmt.Sprintf(format, args...)})
	}
	switch {
	case m.Method == methodCall && !launch.Covers(tool):
		return refuse(server.CodeInvalidParams, "This launch may not use the tool %.100q of %s", tool, launch.Slug)
	case m.Method == methodListen && p.isBuffered():
		return refuse(server.CodeMethodNotFound, "sam local cannot stream, so there is nothing to listen to")
	case m.Method == "" || slices.Contains(forTools, m.Method) || (!m.isRequest() && strings.HasPrefix(m.Method, "notifications/")):
		return nil
	case launch.Whole && !strings.Contains(strings.ToUpper(m.Method), "TOOLS"): // A lax server might take it for tools/call.
		return nil
	case listFields[m.Method] != "":
		return resultFor(m.ID, object{
			listFields[m.Method]: json.RawMessage(`[]`), "resultType": json.RawMessage(`"complete"`),
			"ttlMs": json.RawMessage(`0`), cacheScope: private,
		})
	}
	return refuse(server.CodeMethodNotFound, "This launch may use only tools of %s, and not %.100q", launch.Slug, m.Method)
}

// narrowSubscription leaves a token for named tools listening to the tool list alone.
func (p *pass) narrowSubscription() {
	if p.message.Method != methodListen || p.x.Who.Launch.Whole {
		return
	}
	var listen struct {
		Notifications struct {
			Tools bool `json:"toolsListChanged,omitempty"`
		} `json:"notifications"`
		Meta json.RawMessage `json:"_meta,omitempty"`
	}
	_ = json.Unmarshal(p.message.Params, &listen) // What does not fit is left out.
	p.message.Params = wire.Encode(listen)
}

const standInPrefix = "tabwire answer "

// standIn gets an answer of ours to a host of the sse transport, whose stream
// may be held by another instance. It is a ping whose id holds the answer, and
// the stream puts that in the place of the server's reply.
func standIn(answer []byte) message {
	return message{JSONRPC: "2.0", ID: wire.Encode(standInPrefix + string(answer)), Method: "ping"}
}
