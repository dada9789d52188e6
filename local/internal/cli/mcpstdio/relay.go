// Package mcpstdio serves MCP on stdio by passing each message on to a server's
// /mcp. It adds what a long-lived process can: a session that outlasts the
// server's, and notice of changes to the list of tools.
package mcpstdio

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

const (
	inFlightMax = 1000
	// farewellMax bounds what is still said to the server about something that has ended.
	farewellMax = 2 * time.Second
)

// Gateway takes the host's messages: an [apiclient.Gateway], or a [Toolbox] made into one.
type Gateway interface {
	Post(context.Context, apiclient.MCPRequest) (apiclient.MCPReply, error)
	Reached() bool
	EndSession(context.Context, http.Header) error
}

// Config is what a relay runs on.
type Config struct {
	Gateway Gateway
	In      io.Reader
	// Out gets protocol messages and nothing else.
	Out io.Writer
	// Poll is how often the list of tools is compared.
	Poll time.Duration
	// Explain words an error for a person, with its cure.
	Explain func(error) string
	// Log takes what the host cannot be told.
	Log func(text string)
}

type relay struct {
	Config
	out     output
	session session
	tools   toolWatch
	// inputOpen ends when the host will say no more.
	inputOpen context.Context
	work      sync.WaitGroup
	slots     chan struct{}
	requests  sync.Map // the id's JSON → *context.CancelFunc
	watching  sync.Once
}

// Run relays until the input ends and all that it asked is answered, or until ctx ends.
func Run(parent context.Context, config Config) error {
	ctx, abort := context.WithCancelCause(parent)
	defer abort(nil)
	inputOpen, closeInput := context.WithCancel(ctx)
	r := &relay{Config: config, inputOpen: inputOpen, slots: make(chan struct{}, inFlightMax)}
	r.out.writer, r.out.failed = config.Out, abort
	r.session.gateway = config.Gateway

	if err := r.serve(ctx); !errors.Is(err, io.EOF) {
		abort(err)
	}
	closeInput()
	r.work.Wait()
	r.session.end(ctx)
	if parent.Err() != nil {
		return nil // Being told to stop is no failure.
	}
	return context.Cause(ctx)
}

func (r *relay) serve(ctx context.Context) error {
	type input struct {
		line []byte
		err  error
	}
	inputs := make(chan input)
	go func() { // A read of stdin cannot be interrupted.
		for in := bufio.NewReader(r.In); ; {
			line, err := readLine(in)
			select {
			case inputs <- input{line, err}:
			case <-r.inputOpen.Done():
				return
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case in := <-inputs:
			switch {
			case errors.Is(in.err, errLineTooLong):
				r.out.answer(nil, failure(server.CodeInvalidRequest, fmt.Sprintf("A message may be %d MB at most", lineBytesMax>>20)))
			case in.err != nil:
				return in.err
			case len(in.line) > 0:
				r.receive(ctx, in.line)
			}
		}
	}
}

func (r *relay) receive(ctx context.Context, line []byte) {
	m, problem := parse(line)
	switch {
	case problem != nil:
		r.out.answer(m.ID, failure(problem.Code, problem.Message))
	case m.isRequest() && m.Method == methodInitialize && !m.modern():
		// Not concurrent, since the next line needs the session.
		response, err := r.session.begin(ctx, m)
		r.out.answer(m.ID, r.conclude(m, response, err))
	case m.isRequest() && m.Method == "ping" && !m.modern():
		// A host ends a process that fails a ping, and this one outlasts outages.
		r.out.answer(m.ID, success(struct{}{}))
	case m.isRequest():
		r.request(ctx, m)
	case m.Method == methodInitialized: // The session has sent its own.
		r.watching.Do(func() { r.work.Go(func() { r.watch(r.inputOpen, requestMeta{}, nil) }) })
	case m.Method == methodCancelled:
		if cancel, ok := r.requests.Load(string(m.params.RequestID)); ok {
			(*cancel.(*context.CancelFunc))()
		}
		if r.session.begun() { // Otherwise closing the reply has said it.
			r.notify(ctx, m)
		}
	default:
		r.notify(ctx, m)
	}
}

// spawn runs a job concurrently, unless too many are running.
func (r *relay) spawn(job func()) bool {
	select {
	case r.slots <- struct{}{}:
	default:
		return false
	}
	r.work.Go(func() {
		defer func() { <-r.slots }()
		job()
	})
	return true
}

// request answers a request, unless the host cancels it.
func (r *relay) request(parent context.Context, m *message) {
	ctx, cancel := context.WithCancel(parent)
	r.requests.Store(string(m.ID), &cancel)
	forget := func() {
		r.requests.CompareAndDelete(string(m.ID), &cancel)
		cancel()
	}
	started := r.spawn(func() {
		defer forget()
		if response := r.respond(ctx, m); ctx.Err() == nil {
			r.out.answer(m.ID, response)
		}
	})
	if !started {
		forget()
		r.out.answer(m.ID, failure(server.CodeInternal, fmt.Sprintf("%d requests are unanswered, which is the limit. Wait for one, or cancel it.", inFlightMax)))
	}
}

func (r *relay) respond(ctx context.Context, m *message) envelope {
	if m.Method == methodListen && m.modern() {
		return r.listen(ctx, m)
	}
	options := apiclient.MCPRequest{Call: m.Method == methodCall, OnEvent: r.out.sendRaw}
	if options.Call && !m.modern() {
		options.Linger = farewellMax // The server needs the request in order to match the cancellation to it.
	}
	response, err := r.session.post(ctx, m, options)
	response = r.conclude(m, response, err)
	if m.Method == methodList && m.params.Cursor == "" {
		r.tools.shown(response)
	}
	return response
}

// conclude turns the outcome of a request into what the host is told.
func (r *relay) conclude(m *message, response envelope, err error) envelope {
	if apiclient.Outage(err) && !r.Gateway.Reached() {
		if result := standIn(m); result != nil {
			r.Log(r.Explain(err))
			response, err = success(result), nil
		}
	}
	switch {
	case err != nil:
		return failure(server.CodeInternal, r.Explain(err))
	case response.Result == nil && response.Error == nil:
		return failure(server.CodeInternal, "The server took the request and gave no answer. Check that the address is Tabwire's.")
	case response.Result != nil && (m.Method == methodInitialize || m.Method == methodDiscover):
		response.Result = withTrue(response.Result, "capabilities", "tools", "listChanged")
	}
	return response
}

// notify passes on a notification, or the host's response to a request of the server.
func (r *relay) notify(ctx context.Context, m *message) {
	started := r.spawn(func() {
		response, err := r.session.post(ctx, m, apiclient.MCPRequest{})
		if err != nil {
			r.Log(r.Explain(err))
		} else if response.Error != nil {
			r.Log("The server refused a message: " + string(response.Error))
		}
	})
	if !started {
		r.Log("Dropped a message, since too many requests are unanswered.")
	}
}

// withTrue sets the field at a path, and keeps all else as it came.
func withTrue(object json.RawMessage, path ...string) json.RawMessage {
	if len(path) == 0 {
		return json.RawMessage("true")
	}
	fields := map[string]json.RawMessage{}
	if wire.IsObject(object) {
		_ = json.Unmarshal(object, &fields) // It has been parsed before.
	}
	fields[path[0]] = withTrue(fields[path[0]], path[1:]...)
	return wire.Encode(fields)
}
