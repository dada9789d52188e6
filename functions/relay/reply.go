package relay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// comesDown is the allow-list of reply headers, besides the session's.
var comesDown = []string{"Mcp-Protocol-Version", "Retry-After", "Allow"}

func (p *pass) bringDown(ctx context.Context, response *http.Response) error {
	header, err := p.replyHeader(response)
	if err != nil {
		return err
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	memory := p.API.Reserve(p.x.Who, access.ScopeRelay)
	defer memory.Release()
	if response.StatusCode == http.StatusOK && mediaType == eventStream {
		events := newEventReader(response.Body, int(p.Config.Message))
		events.hold = memory.AtLeast // The reader keeps its largest buffer until the stream ends.
		return p.stream(ctx, header, events)
	}
	body, err := memory.Read(ctx, response.Body, func(int) {})
	if err != nil {
		return p.readFailure(err)
	}
	return p.reply(response.StatusCode, header, body)
}

// reply passes on a reply that came whole.
func (p *pass) reply(status int, header http.Header, body []byte) error {
	accepted, isPlain := status/100 == 2, p.out.claim(header)
	if accepted && (p.isSSE() || !p.message.isRequest()) { // No answer is due here.
		p.outcome = cmp.Or(p.outcome, audit.Running)
		p.x.Text(status, nil)
		return nil
	}
	switch answer := p.clean(body); {
	case answer != nil && isPlain:
		return p.x.RawJSON(status, answer)
	case answer != nil && accepted:
		return p.out.send(event{name: "message", data: answer})
	case accepted:
		return p.server.Failure("answered %d with neither JSON nor events", status)
	case isPlain:
		p.x.Text(status, bytes.ToValidUTF8(p.masker.Mask(body), []byte("?")))
		return nil
	}
	return p.server.Failure("answered %d: %.300s", status, p.masker.Mask(body))
}

func (p *pass) readFailure(err error) error {
	if fault.TooLarge.Is(err) || errors.Is(err, errEventTooLarge) {
		return p.server.Failure("sent a message over the limit of %s (TABWIRE_MAX_MESSAGE)", p.Config.Message)
	}
	return p.server.Failure("sent a reply that could not be read to its end: %v", err)
}

func (p *pass) replyHeader(response *http.Response) (header http.Header, err error) {
	header = http.Header{}
	for _, name := range comesDown {
		if value := response.Header.Get(name); value != "" {
			header.Set(name, string(p.masker.Mask([]byte(value))))
		}
	}
	id, sealed := response.Header.Get(sessionHeader), p.x.Request.Header.Get(sessionHeader)
	if id == "" {
		return header, nil
	}
	if id != response.Request.Header.Get(sessionHeader) { // No two seals are alike, and a host wants the one it knows.
		sealed, err = p.seal(sessionHeader, id)
	}
	header.Set(sessionHeader, sealed)
	return header, err
}

// stream passes on each event as it comes, up to the answer if one is due.
func (p *pass) stream(ctx context.Context, header http.Header, events *eventReader) error {
	if !p.isSSE() { // There the status waits for the endpoint, which may be refused.
		p.out.open(header)
	}
	for resumable := false; !p.message.isRequest() || p.outcome == ""; {
		e, err := events.next()
		if err != nil && resumable && ctx.Err() == nil && !errors.Is(err, errEventTooLarge) {
			p.outcome = audit.Running // The host fetches the rest with a GET.
			return nil
		}
		if err != nil {
			return p.readFailure(err)
		}
		resumable = resumable || e.id != ""
		if e.name == "endpoint" && p.isSSE() {
			url, err := p.ownEndpoint(string(bytes.TrimSpace(e.data)))
			if err != nil {
				return err
			}
			e.data = []byte(url)
		} else {
			e.data = p.clean(e.data)
		}
		e.name, e.id, e.retry = p.mask(e.name), p.mask(e.id), p.mask(e.retry)
		if err := p.out.send(e); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) mask(text string) string { return string(p.masker.Mask([]byte(text))) }

// clean returns a message, or a batch, as the agent may see it, on one line. It
// is nil for what is not JSON, since that could not be filtered.
func (p *pass) clean(raw []byte) []byte {
	var line bytes.Buffer
	if json.Compact(&line, raw) != nil {
		return nil
	}
	if wire.IsObject(line.Bytes()) {
		return p.masker.Mask(p.filter(line.Bytes()))
	}
	var batch []json.RawMessage
	if json.Unmarshal(line.Bytes(), &batch) != nil || batch == nil {
		return nil
	}
	for i, one := range batch {
		batch[i] = p.filter(one)
	}
	return p.masker.Mask(wire.Encode(batch))
}

const cacheScope = "cacheScope"

var private = json.RawMessage(`"private"`)

// filter knows a tool list by its shape, since on a GET nothing says which request is being answered.
func (p *pass) filter(raw json.RawMessage) json.RawMessage {
	m := objectOf(raw)
	if !wire.Absent(m["method"]) {
		return raw
	}
	if answer, ok := strings.CutPrefix(m.text("id"), standInPrefix); ok && p.isSSE() {
		return wire.Encode(objectOf(json.RawMessage(answer)))
	}
	result := objectOf(m["result"])
	if p.message.isRequest() && p.outcome == "" {
		p.outcome, p.size = outcomeOf(result, wire.Absent(m["error"]) && m["result"] != nil), len(raw)
	}
	var tools []json.RawMessage
	if json.Unmarshal(result["tools"], &tools) == nil && tools != nil {
		result["tools"] = wire.Encode(slices.DeleteFunc(tools, func(tool json.RawMessage) bool {
			return !p.x.Who.Launch.Covers(objectOf(tool).text("name"))
		}))
	} else if result[cacheScope] == nil {
		return raw
	}
	result[cacheScope] = private // What was fetched with a credential is for no shared cache.
	m["result"] = wire.Encode(result)
	return wire.Encode(m)
}

func outcomeOf(result object, succeeded bool) audit.Outcome {
	switch kind := result.text("resultType"); {
	case !succeeded || string(result["isError"]) == "true":
		return audit.Failed
	case kind == "input_required":
		return audit.InputRequired
	case kind == "task" || result["task"] != nil:
		return audit.Running
	}
	return audit.OK
}
