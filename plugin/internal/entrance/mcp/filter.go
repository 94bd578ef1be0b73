package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// A Filter checks the body of the server's HTTP response on its way to the client.
type Filter struct {
	x       *Exchange
	body    *wire.Body
	stream  bool
	refused bool // by status, so the client takes no result from it

	resumable bool
	broken    error
	finished  bool
}

// Response takes the status and headers of the server's response, changes the
// headers to fit what the filter will write, and returns the filter.
func (x *Exchange) Response(status int, h http.Header) *Filter {
	f := &Filter{x: x, refused: status >= http.StatusMultipleChoices, stream: wire.MediaType(h) == wire.TypeStream}
	f.body, f.broken = wire.NewBody(h, x.guard.opt.Limit)
	h.Del("Content-Length")
	h.Del("Content-Encoding")
	if x.request != nil && !f.refused && !f.stream && wire.MediaType(h) != wire.TypeJSON {
		h.Set("Content-Type", wire.TypeJSON)
	}
	x.filter = f
	x.followSession(status, h.Get(wire.HeaderSession))
	return f
}

// followSession learns of a session's beginning and end.
func (x *Exchange) followSession(status int, issued string) {
	s := x.session
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case issued != "" && len(issued) <= maxSessionID && s.id == "" && x.request != nil && x.request.method == "initialize":
		s.id = issued
		x.guard.sessions.Set(issued, s)
	case status == http.StatusNotFound, x.ending && status < http.StatusMultipleChoices:
		x.guard.sessions.Take(s.id)
	}
}

// Write takes the next piece of the body, of any size, and returns what to send
// on. What cannot be read becomes an error response, never an error.
func (f *Filter) Write(ctx context.Context, piece []byte, last bool) (out []byte) {
	if f.finished {
		return nil
	}
	if f.broken == nil {
		var events []wire.Event
		events, f.broken = f.body.Write(piece, last)
		for _, e := range events {
			if f.stream {
				out = f.event(ctx, out, e)
			} else {
				out = f.whole(ctx, e.Data)
			}
		}
	}
	if f.finished = last || f.broken != nil; f.finished {
		out = f.finish(out)
	}
	return out
}

// Finished reports whether the rest of the body is of no use.
func (f *Filter) Finished() bool { return f.finished }

func (f *Filter) event(ctx context.Context, out []byte, e wire.Event) []byte {
	if id, _ := e.Field("id"); id != "" {
		f.resumable = true
	}
	if e.Data == nil {
		return e.Append(out, nil)
	}
	m, err := e.Data.FromServer()
	if err != nil {
		return e.Append(out, nil)
	}
	return e.Append(out, f.x.session.Check(ctx, m, f.x.source))
}

func (f *Filter) whole(ctx context.Context, data *wire.Frame) []byte {
	r := f.x.request
	m, err := data.FromServer()
	ours := err == nil && r != nil && m.IsResponse() && wire.Key(m.ID) == wire.Key(r.id)
	switch {
	case ours || err == nil && m.Result != nil && r == nil:
		if checked := f.x.session.Check(ctx, m, f.x.source); checked != nil {
			return checked.Raw
		}
	case (f.refused || r == nil) && !data.Over() && (err != nil || m.Error != nil):
		return data.Bytes() // a challenge to sign in, an error page, the word "Accepted"
	case err != nil:
		f.broken = err
	default:
		f.broken = errors.New("it is not the response to this request")
	}
	return nil
}

// finish adds an error if the client would otherwise wait for ever.
func (f *Filter) finish(out []byte) []byte {
	x := f.x
	cause := errors.New("the server closed its reply without a response")
	switch {
	case f.broken != nil:
		cause = fmt.Errorf("the server's reply was withheld: %w", f.broken)
	case f.refused:
		x.session.release(x.request)
		return out
	case x.request == nil, f.resumable && !x.request.stateless:
		return out
	}
	if x.request != nil && !x.session.awaits(x.request) {
		return out
	}
	return f.End(out, x.Fail(cause))
}

// End ends a body, of which out is yet to be sent, with an error of our own.
func (f *Filter) End(out []byte, failure *wire.Message) []byte {
	if f.stream {
		return append(out, failure.Event()...)
	}
	return failure.Raw
}
