// Package upstream sends requests to a remote MCP server with its credential, and makes sure that the
// credential goes only to that server's origin.
package upstream

import (
	"net/http"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/origin"
)

// Server is an http or sse server of the catalog.
type Server struct {
	Slug, Transport, Endpoint string
	// Header is "" if there is no credential. Secret is the header's whole value.
	Header, Secret string
	// Entry is the secret's name in the vault.
	Entry string
}

var connections = func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConnsPerHost = 16
	t.IdleConnTimeout = 30 * time.Second
	t.MaxResponseHeaderBytes = 64 << 10
	return t
}()

// Client returns a client that adds the credential to each request. It fails with [fault.BadGateway] on a
// URL of another origin, a redirect, a refused credential or a failure to connect. Its errors never contain
// the secret.
func (s Server) Client() *http.Client { return &http.Client{Transport: transport{s}} }

// CheckOrigin refuses a URL that the server has named, unless it is on the server's own origin.
func (s Server) CheckOrigin(url string) error {
	own, _ := origin.Parse(s.Endpoint)
	if other, ok := origin.Parse(url); !ok || other != own {
		return s.Failure("named an endpoint on another origin, where nothing is sent")
	}
	return nil
}

// Failure returns a [fault.BadGateway] error with the secret masked. The format continues a sentence that
// begins "The server SLUG".
func (s Server) Failure(format string, args ...any) error {
	problem := fault.BadGateway.New(format, args...)
	problem.Message = "The server " + s.Slug + " " + string(s.Masker().Mask([]byte(problem.Message)))
	return problem
}

type transport struct{ Server }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.CheckOrigin(request.URL.String()); err != nil {
		return nil, err
	}
	if t.Header != "" {
		request = request.Clone(request.Context())
		request.Header.Set(t.Header, t.Secret)
	}
	response, err := connections.RoundTrip(request)
	if err != nil {
		if err := request.Context().Err(); err != nil {
			return nil, err
		}
		return nil, t.Failure("did not answer: %v", err)
	}
	if err := t.checkStatus(response.StatusCode); err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}

func (s Server) checkStatus(status int) error {
	refused := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case status/100 == 3:
		return s.Failure(
			"answered with a redirect (%d), which is never followed: register it with its final address", status)
	case refused && s.Header == "":
		return s.Failure("answered %d: it probably needs a credential from the vault", status)
	case refused:
		return s.Failure("answered %d: its vault entry %s is probably wrong, expired or not allowed this",
			status, s.Entry)
	}
	return nil
}
