package server

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// message is a request, a notification or a reply from the host. It is parsed
// once, and only these values are checked and acted on: a second parser might
// read another name out of the same bytes.
type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Result  json.RawMessage `json:"result"`
	Error   json.RawMessage `json:"error"`
	Params  struct {
		Name           string                     `json:"name"`
		URI            string                     `json:"uri"`
		Arguments      json.RawMessage            `json:"arguments"`
		InputResponses map[string]json.RawMessage `json:"inputResponses"`
		RequestState   string                     `json:"requestState"`
		// These two are of initialize, and RequestID of notifications/cancelled.
		ProtocolVersion string          `json:"protocolVersion"`
		Capabilities    json.RawMessage `json:"capabilities"`
		RequestID       json.RawMessage `json:"requestId"`
		Meta            struct {
			ProtocolVersion string          `json:"io.modelcontextprotocol/protocolVersion"`
			Capabilities    json.RawMessage `json:"io.modelcontextprotocol/clientCapabilities"`
			ClientInfo      json.RawMessage `json:"io.modelcontextprotocol/clientInfo"`
			ProgressToken   json.RawMessage `json:"progressToken"`
		} `json:"_meta"`
	} `json:"params"`

	modern bool
}

func (m *message) isReply() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

func (m *message) parse(body []byte) error {
	if err := wire.Decode(body, m); err != nil {
		if !json.Valid(body) {
			return errorf(CodeParse, "%v", err)
		}
		return errorf(CodeInvalidRequest, "%v", err)
	}
	if m.ID != nil && (len(m.ID) > wire.NameBytesMax || !strings.ContainsAny(string(m.ID[:1]), `"-0123456789`)) {
		m.ID = nil
		return errorf(CodeInvalidRequest, "id must be a string or a number, of at most %d bytes", wire.NameBytesMax)
	}
	if m.JSONRPC != "2.0" || (m.Method == "" && !m.isReply()) {
		return errorf(CodeInvalidRequest, `A request needs "jsonrpc": "2.0" and a method`)
	}
	if m.ID == nil && m.Method == "tools/call" {
		return errorf(CodeInvalidRequest, "tools/call needs an id")
	}
	return nil
}

// lenientHint ends each refusal that the setting would lift.
const lenientHint = " (the setting mcp_gateway_lenient allows leaving it out)"

// checkEra finds which era the message is of, and holds its headers and _meta to that.
func (m *message) checkEra(header http.Header, lenient bool) error {
	meta := m.Params.Meta
	inHeader, inBody := header.Get(VersionHeader), meta.ProtocolVersion
	m.modern = inBody != "" || inHeader >= versionModern
	if inBody != "" && inHeader != inBody {
		return errorf(codeHeaderMismatch, "The MCP-Protocol-Version header must repeat the version in _meta")
	}
	if inHeader != "" && inHeader != versionModern && (m.modern || !slices.Contains(legacyVersions, inHeader)) {
		return &Error{codeBadVersion, "Unsupported protocol version", struct {
			Supported []string `json:"supported"`
			Requested string   `json:"requested"`
		}{Versions(), inHeader}}
	}

	// ShadowClaw's clients send the version header alone, and are served as far
	// as conformance allows. One that sends the standard's _meta is held to all of it.
	headerAlone := inBody == "" && meta.Capabilities == nil && meta.ClientInfo == nil && m.Method != "server/discover"
	strict := m.modern && m.ID != nil && !lenient && !headerAlone
	if strict && (inBody == "" || !wire.IsObject(meta.Capabilities)) {
		return errorf(CodeInvalidParams, "params._meta needs io.modelcontextprotocol/protocolVersion and /clientCapabilities"+lenientHint)
	}
	return checkRouting(header, m.Method, m.Params.Name, m.Params.URI, strict)
}
