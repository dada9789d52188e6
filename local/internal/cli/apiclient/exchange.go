package apiclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const controlPath = "/api/control"

type request struct {
	method string
	path   string // with its query
	body   []byte
	key    string // the Idempotency-Key, if any
	// patience replaces the client's, unless it is zero.
	patience time.Duration
	header   http.Header
	// read, if set, replaces the parsing of the reply. An error that is no
	// *fault.Error means that the connection broke.
	read func(reply *http.Response, body io.Reader) error
}

// exchange makes one request and parses the reply. The bound is on silence
// rather than on the whole, so a large body survives a slow link.
func (c *Client) exchange(parent context.Context, r request, token string, into any) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	patience := cmp.Or(r.patience, c.config.Patience)
	watchdog := time.AfterFunc(patience, func() { cancel(ErrSilent) })
	defer watchdog.Stop()
	watch := func(body io.Reader) io.Reader {
		return progressReader{body, func() { watchdog.Reset(patience) }}
	}

	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) {
		connected.Store(true)
		c.reached.Store(true)
	}})
	broken := func(err error) error {
		return &ConnectionError{URL: c.URL(), Connected: connected.Load(), Err: cmp.Or(context.Cause(ctx), rootCause(err))}
	}

	req, err := http.NewRequestWithContext(ctx, r.method, c.URL()+r.path, nil)
	if err != nil {
		return err
	}
	req.Header.Set("User-Agent", "tabwire/"+wire.Version)
	maps.Copy(req.Header, r.header)
	switch {
	case token == "":
	case r.path == mcpPath:
		req.Header.Set("Authorization", "Bearer "+token)
	default:
		req.Header.Set("X-Control-Token", token)
	}
	if r.key != "" {
		req.Header.Set("Idempotency-Key", r.key)
	}
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
		req.Body, req.ContentLength = io.NopCloser(watch(bytes.NewReader(r.body))), int64(len(r.body))
		if r.key == "" { // For a proof's new nonce. Given a key too, net/http would repeat the request by itself.
			req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(watch(bytes.NewReader(r.body))), nil }
		}
	}

	reply, err := c.http.Do(req)
	if err != nil {
		return broken(err)
	}
	defer func() { _ = reply.Body.Close() }()
	if r.read != nil {
		err := r.read(reply, watch(reply.Body))
		if _, refused := errors.AsType[*fault.Error](err); err != nil && !refused {
			return broken(err)
		}
		return err
	}
	body, err := io.ReadAll(watch(reply.Body))
	if err != nil {
		return broken(err)
	}
	if reply.StatusCode/100 != 2 {
		return c.refusal(reply, body)
	}
	if err := json.Unmarshal(body, into); err != nil {
		return c.foreign(reply.StatusCode)
	}
	return nil
}

// refusal reads an error reply. One from a proxy has no code, only a status.
func (c *Client) refusal(reply *http.Response, body []byte) *fault.Error {
	var e fault.Error
	switch {
	case reply.StatusCode/100 == 3:
		e.Message = fmt.Sprintf("%s redirects to %q, and redirects are not followed", c.URL(), reply.Header.Get("Location"))
	case json.Unmarshal(body, &e) != nil || e.Message == "":
		e = *c.foreign(reply.StatusCode)
	}
	e.Status = reply.StatusCode
	if e.Status == http.StatusUnauthorized {
		e.Code = cmp.Or(e.Code, fault.Unauthorized.Code)
	}
	return &e
}

func (c *Client) foreign(status int) *fault.Error {
	return fault.Kind{Status: status}.New("%s answered %d %s, but not as Tabwire does", c.URL(), status, http.StatusText(status))
}

type progressReader struct {
	reader     io.Reader
	onProgress func()
}

func (p progressReader) Read(buffer []byte) (int, error) {
	n, err := p.reader.Read(buffer)
	if n > 0 {
		p.onProgress()
	}
	return n, err
}

// fetch makes one request, with no retry. A nil body sends none.
func fetch[Reply any](ctx context.Context, c *Client, method, path string, body any) (Reply, error) {
	r := request{method: method, path: path}
	if body != nil {
		r.body = wire.Encode(body)
	}
	var reply Reply
	err := c.do(ctx, r, &reply)
	return reply, err
}
