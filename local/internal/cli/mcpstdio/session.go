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
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// session gives a legacy host one session for as long as it runs, whatever
// becomes of the server's. Modern messages pass through it untouched.
type session struct {
	gateway Gateway
	// initialize is the host's, to be repeated.
	initialize atomic.Pointer[message]

	mu sync.Mutex // guards header, and lets one opening serve all who wait
	// header names the server's session. It is nil while there is none.
	header http.Header
}

func (s *session) begun() bool { return s.initialize.Load() != nil }

// begin passes on the host's initialize.
func (s *session) begin(ctx context.Context, m *message) (envelope, error) {
	s.end(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.initialize.Store(m)
	return s.openLocked(ctx, false)
}

// openLocked initializes with the host's own parameters.
func (s *session) openLocked(ctx context.Context, noRetry bool) (envelope, error) {
	options := apiclient.MCPRequest{NoRetry: noRetry}
	response, id, err := s.send(ctx, s.initialize.Load(), nil, options)
	if err != nil || response.Error != nil {
		return response, err
	}
	var result struct {
		ProtocolVersion string `json:"protocolVersion"`
	}
	if err := json.Unmarshal(response.Result, &result); err != nil {
		return response, fmt.Errorf("the server's answer to initialize: %w", err)
	}
	s.header = http.Header{server.VersionHeader: {result.ProtocolVersion}}
	if id != "" {
		s.header.Set(server.SessionHeader, id)
	}
	_, _, err = s.send(ctx, own("", methodInitialized, requestMeta{}), s.header, options)
	return response, err
}

// current opens a session if there is none, or only the one whose id is gone.
func (s *session) current(ctx context.Context, gone string, noRetry bool) (http.Header, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.header != nil && (gone == "" || gone != s.header.Get(server.SessionHeader)) {
		return s.header, nil
	}
	s.header = nil
	response, err := s.openLocked(ctx, noRetry)
	if err == nil && response.Error != nil {
		err = fmt.Errorf("the server refused to open a session: %s", response.Error)
	}
	return s.header, err
}

// post sends a message, in a new session if the server has forgotten the old.
func (s *session) post(ctx context.Context, m *message, options apiclient.MCPRequest) (envelope, error) {
	if m.modern() || !s.begun() {
		response, _, err := s.send(ctx, m, nil, options)
		return response, err
	}
	for gone := ""; ; {
		header, err := s.current(ctx, gone, options.NoRetry)
		if err != nil {
			return envelope{}, err
		}
		response, _, err := s.send(ctx, m, header, options)
		// A call that may have run is not taken to a server that has lost its memory.
		_, unsettled := errors.AsType[*apiclient.UnsettledError](err)
		if !apiclient.SessionGone.Is(err) || unsettled || gone != "" {
			return response, err
		}
		gone = header.Get(server.SessionHeader)
	}
}

func (s *session) send(ctx context.Context, m *message, header http.Header, request apiclient.MCPRequest) (response envelope, id string, err error) {
	request.Header, request.Body = m.header(), m.raw
	maps.Copy(request.Header, header)
	reply, err := s.gateway.Post(ctx, request)
	if err == nil && reply.Response != nil {
		err = json.Unmarshal(reply.Response, &response)
	}
	return response, reply.Session, err
}

// end deletes the server's session, even if ctx has ended.
func (s *session) end(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.header.Get(server.SessionHeader) != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellMax)
		defer cancel()
		_ = s.gateway.EndSession(ctx, s.header) // Failing that, it expires.
	}
	s.header = nil
}
