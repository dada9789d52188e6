package mcpstdio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

// session keeps a legacy host's session going for as long as the host runs: if the server loses its session, this
// opens another. Modern messages need no session, and pass through unchanged.
type session struct {
	gateway Gateway
	// initialize is the host's initialize request, which is sent again to open each new session.
	initialize atomic.Pointer[message]

	mu sync.Mutex // guards header, and is held while a session opens, so that only one is opened
	// header holds the version and the id of the server's session. It is nil while there is none.
	header http.Header
}

// begun reports whether the host has sent initialize.
func (s *session) begun() bool { return s.initialize.Load() != nil }

// begin ends any earlier session, and opens one with the host's initialize request.
func (s *session) begin(ctx context.Context, m *message) (protocol.Message, error) {
	s.end(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.initialize.Store(m)
	return s.openLocked(ctx, false)
}

// openLocked opens a session on the server, and returns the response to initialize.
func (s *session) openLocked(ctx context.Context, noRetry bool) (protocol.Message, error) {
	options := apiclient.MCPRequest{NoRetry: noRetry}
	reply, err := s.send(ctx, s.initialize.Load(), nil, options)
	response := reply.Response
	if err != nil || response.Error != nil {
		return response, err
	}
	var result struct {
		ProtocolVersion string `json:"protocolVersion"`
	}
	if err := json.Unmarshal(response.Result, &result); err != nil {
		return response, fmt.Errorf("the server's answer to initialize: %w", err)
	}
	s.header = http.Header{protocol.VersionHeader: {result.ProtocolVersion}}
	if reply.Session != "" {
		s.header.Set(protocol.SessionHeader, reply.Session)
	}
	initialized := newMessage(protocol.NewNotification(protocol.MethodInitialized, nil))
	_, err = s.send(ctx, initialized, s.header, options)
	return response, err
}

// headers returns the headers of the server's session. It first opens a session if there is none, or if the current
// one has the id goneID.
func (s *session) headers(ctx context.Context, goneID string, noRetry bool) (http.Header, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.header != nil && (goneID == "" || goneID != s.header.Get(protocol.SessionHeader)) {
		return s.header, nil
	}
	s.header = nil
	response, err := s.openLocked(ctx, noRetry)
	if err != nil {
		return nil, err
	}
	if response.Error != nil {
		return nil, fmt.Errorf("the server refused to open a session: %s", response.Error)
	}
	return s.header, nil
}

// post sends a message and returns its response. If the server has lost the session, it tries once more in a new one.
func (s *session) post(ctx context.Context, m *message, options apiclient.MCPRequest) (protocol.Message, error) {
	if m.modern() || !s.begun() {
		reply, err := s.send(ctx, m, nil, options)
		return reply.Response, err
	}
	header, err := s.headers(ctx, "", options.NoRetry)
	if err != nil {
		return protocol.Message{}, err
	}
	reply, err := s.send(ctx, m, header, options)
	// A call that may have run is not repeated, since a server that lost the session may have lost its key too.
	_, mayHaveRun := errors.AsType[*apiclient.UnsettledError](err)
	if !apiclient.SessionGone.Is(err) || mayHaveRun {
		return reply.Response, err
	}

	header, err = s.headers(ctx, header.Get(protocol.SessionHeader), options.NoRetry)
	if err != nil {
		return protocol.Message{}, err
	}
	reply, err = s.send(ctx, m, header, options)
	return reply.Response, err
}

func (s *session) send(
	ctx context.Context, m *message, sessionHeader http.Header, request apiclient.MCPRequest,
) (apiclient.MCPReply, error) {
	request.Body = m.raw
	request.Header = m.header()
	maps.Copy(request.Header, sessionHeader)
	return s.gateway.Post(ctx, request)
}

// end deletes the server's session, even if ctx has ended.
func (s *session) end(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.header.Get(protocol.SessionHeader) != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
		_ = s.gateway.EndSession(ctx, s.header) // If this fails, the session expires by itself.
	}
	s.header = nil
}
