package server

import (
	"bytes"
	"encoding/json"
	"net/http"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/keyring"
	"github.com/tabwire/tabwire/shared/mcp/sessions"
)

// Server answers the MCP endpoint. It keeps nothing between requests.
type Server struct {
	Info         Implementation
	Instructions string
	Sessions     *sessions.Store
	// SignState protects the request state that a host carries between rounds.
	SignState keyring.MAC
	// Lenient serves requests that leave out headers, _meta or a session that the standard requires.
	Lenient bool
	// Buffered is set where no part of a reply is sent before its end.
	Buffered bool
}

// post is one POST being served.
type post struct {
	*Server
	x       *httpapi.Exchange
	backend Backend
	out     *responder
	session sessions.Session // empty in the modern era
}

// Post answers one authorized POST.
func (s *Server) Post(x *httpapi.Exchange, backend Backend) error {
	body, err := x.Body()
	if err != nil {
		return err
	}
	release, err := x.ReserveParsed(body)
	if err != nil {
		return err
	}
	defer release()
	p := &post{Server: s, x: x, backend: backend, out: newResponder(x, s.Buffered)}
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		return p.batch(body)
	}
	var m message
	result, err := p.handle(&m, body)
	if result == nil && err == nil {
		return p.out.accepted()
	}
	return p.out.finish(&m, result, err)
}

// Delete ends a session.
func (s *Server) Delete(x *httpapi.Exchange) error {
	id := x.Request.Header.Get(SessionHeader)
	if id == "" {
		return fault.BadRequest.New("The %s header is missing", SessionHeader)
	}
	session, err := s.Sessions.Use(x.Context(), x.Who.Key(), id)
	if err == nil {
		err = s.Sessions.End(x.Context(), session)
	}
	if err == nil {
		x.Writer.WriteHeader(http.StatusNoContent)
	}
	return err
}

// handle returns neither result nor error for a message that gets no response.
func (p *post) handle(m *message, body []byte) (any, error) {
	request, err := p.admit(m, body)
	if err != nil {
		p.noteRefusal(m, err)
		return nil, err
	}
	ctx := p.x.Context()
	switch {
	case m.isReply():
		var id string
		_ = json.Unmarshal(m.ID, &id) // Ours are all strings.
		return nil, p.Sessions.Reply(ctx, p.session, id, wire.Encode(hostReply{m.Result, m.Error}))
	case m.Method == "notifications/cancelled" && p.session.ID != "" && len(m.Params.RequestID) <= wire.NameBytesMax:
		return nil, p.backend.Cancel(ctx, p.ticket(m.Params.RequestID))
	case m.ID == nil:
		return nil, nil
	case m.Method == "initialize" && !m.modern:
		return p.initialize(m)
	}
	return p.dispatch(ctx, m, request)
}

func (p *post) noteRefusal(m *message, refusal error) {
	if m.Method == "tools/call" {
		p.backend.CallRefused(p.x.Context(), m.Params.Name, m.Params.Arguments, refusal)
	}
}

// admit does every check that the protocol asks for.
func (p *post) admit(m *message, body []byte) (*Request, error) {
	if err := m.parse(body); err != nil {
		return nil, err
	}
	if err := m.checkEra(p.x.Request.Header, p.Lenient); err != nil {
		return nil, err
	}
	if !m.modern && m.Method != "initialize" {
		if err := p.useSession(); err != nil {
			return nil, err
		}
	}
	return p.newRequest(m)
}

func (p *post) useSession() (err error) {
	id := p.x.Request.Header.Get(SessionHeader)
	switch {
	case p.session.ID != "" || (id == "" && p.Lenient):
	case id == "":
		err = errorf(CodeInvalidRequest, "Send initialize and then its %s, or else MCP-Protocol-Version: %s%s", SessionHeader, versionModern, lenientHint)
	default:
		p.session, err = p.Sessions.Use(p.x.Context(), p.x.Who.Key(), id)
	}
	return err
}

// ticket names a request among all sessions. A request's id is valid JSON, so it is safe as text.
func (p *post) ticket(requestID json.RawMessage) string { return p.session.ID + string(requestID) }

func (p *post) initialize(m *message) (any, error) {
	version := AgreeVersion(m.Params.ProtocolVersion)
	session, err := p.Sessions.Create(p.x.Context(), p.x.Who.Key(), sessions.Session{
		Version: version, Capabilities: wire.Encode(parseCapabilities(m.Params.Capabilities)),
	})
	if err != nil {
		return nil, err
	}
	p.x.Writer.Header().Set(SessionHeader, session.ID)
	return struct {
		description
		ProtocolVersion string         `json:"protocolVersion"`
		ServerInfo      Implementation `json:"serverInfo"`
	}{description{Instructions: p.Instructions}, version, p.Info}, nil
}

const batchMax = 20

// batch serves the messages in turn, and sends their responses together.
func (p *post) batch(body []byte) error {
	var bodies [batchMax + 1]json.RawMessage // An array, so that parsing stops keeping them here.
	err := wire.Decode(body, &bodies)
	if err != nil {
		return p.out.finish(&message{}, nil, errorf(CodeParse, "%v", err))
	}
	if err = p.useSession(); err == nil && (p.session.Version != versionBatches || bodies[0] == nil || bodies[batchMax] != nil) {
		err = errorf(CodeInvalidRequest, "A batch needs a session of version %s, and 1 to %d messages", versionBatches, batchMax)
	}
	if err != nil {
		for _, one := range bodies {
			if m := new(message); json.Unmarshal(one, m) == nil {
				p.noteRefusal(m, err)
			}
		}
		return p.out.finish(&message{}, nil, err)
	}
	var responses []response
	for _, one := range bodies {
		if one == nil {
			break
		}
		var m message
		if result, err := p.handle(&m, one); result != nil || err != nil {
			responses = append(responses, p.out.responseTo(&m, result, err))
		}
	}
	if responses == nil {
		return p.out.accepted()
	}
	return p.out.write(http.StatusOK, responses)
}
