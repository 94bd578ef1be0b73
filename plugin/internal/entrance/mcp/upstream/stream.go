package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

const (
	// These are in the data of an error response that stands for an HTTP status.
	statusKey    = "groundwall/status"
	challengeKey = "groundwall/challenge"

	maxResumes = 5 // in a row, without an event
	minRetry   = 100 * time.Millisecond
	maxRetry   = 30 * time.Second
)

// A position is how far an event stream has been read.
type position struct {
	lastEvent string
	retry     time.Duration
	failures  int
}

// pause waits before the stream is opened again, and reports whether to do so.
func (p *position) pause(ctx context.Context) bool {
	wait := min(max(p.retry, minRetry)<<min(p.failures, 8), maxRetry)
	p.failures++
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// ask sends a request and returns its response, or an error response that says
// why there is none. A stream that breaks is resumed where the server allows it.
// The request itself is never sent twice.
func (r *remote) ask(ctx context.Context, m *wire.Message) *wire.Message {
	var at position
	response, err := r.read(ctx, http.MethodPost, m, m, &at)
	for response == nil && at.lastEvent != "" && !m.Stateless() && at.failures < maxResumes && at.pause(ctx) {
		response, err = r.read(ctx, http.MethodGet, nil, m, &at)
	}
	if response != nil {
		return response
	}
	if err == nil {
		err = errors.New("the MCP server closed its reply without a response")
	}
	failure := wire.Failure(m.ID, wire.CodeInternal, err.Error())
	if refusal, ok := errors.AsType[statusError](err); ok {
		data := wire.Object{}.With(statusKey, refusal.status).With(challengeKey, refusal.challenge)
		return failure.With("error", failure.Error.With("data", data))
	}
	return failure
}

// listen follows the stream on which a session's server speaks unasked.
func (r *remote) listen() {
	for at := (position{retry: time.Second}); ; {
		_, err := r.read(r.alive, http.MethodGet, nil, nil, &at)
		refusal, ok := errors.AsType[statusError](err)
		if ok && refusal.status < http.StatusInternalServerError && refusal.status != http.StatusConflict {
			return // it has no such stream
		}
		if !at.pause(r.alive) {
			return
		}
	}
}

// read makes one HTTP request and delivers the messages in the reply, until the
// response to awaited, which it returns.
func (r *remote) read(ctx context.Context, method string, send, awaited *wire.Message, at *position) (*wire.Message, error) {
	resp, err := r.do(ctx, method, send, at.lastEvent)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := wire.NewBody(resp.Header, r.limit())
	if err != nil {
		return nil, err
	}
	defer body.Close()

	refused := resp.StatusCode >= http.StatusMultipleChoices
	var unread error
	for event, err := range body.Events(resp.Body) {
		if err != nil {
			unread = err
			break
		}
		if !refused {
			at.note(event)
		}
		if event.Data == nil || event.Data.Blank() {
			continue
		}
		m, err := event.Data.FromServer()
		switch {
		case err != nil:
			unread = fmt.Errorf("the reply is not MCP over Streamable HTTP: %w", err)
		case refused && send != nil && m.Error != nil && resp.StatusCode == http.StatusBadRequest:
			return m.With("id", awaited.ID), nil
		case awaited != nil && m.IsResponse() && wire.Key(m.ID) == wire.Key(awaited.ID):
			return m, nil
		case !refused:
			r.receive(m)
		}
	}
	if refused {
		return nil, statusError{resp.StatusCode, resp.Header.Get("WWW-Authenticate")}
	}
	return nil, unread
}

func (p *position) note(e wire.Event) {
	if id, ok := e.Field("id"); ok {
		p.lastEvent = id
	}
	value, _ := e.Field("retry")
	if ms, err := strconv.ParseUint(value, 10, 16); err == nil {
		p.retry = time.Duration(ms) * time.Millisecond
	}
	if e.Fields != nil || e.Data != nil && !e.Data.Blank() {
		p.failures = 0
	}
}

type statusError struct {
	status    int
	challenge string
}

func (s statusError) Error() string { return statusText(s.status) }

func statusText(status int) string {
	text := fmt.Sprintf("the MCP server answered HTTP %d %s", status, http.StatusText(status))
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return text + " (credentials go in --header 'Authorization: Bearer ${TOKEN}')"
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return text + " (the URL must be its Streamable HTTP endpoint, often /mcp; the older /sse is not supported)"
	}
	return text
}
