package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// maxSessionID bounds a header that is remembered.
const maxSessionID = 4096

var errMediaType = errors.New("the Content-Type must be application/json, in UTF-8")

// Incoming is a request on Streamable HTTP.
type Incoming struct {
	Method string
	Header http.Header
	Body   []byte
	// Unreadable is the transport's own reason to refuse it, such as a cut body.
	Unreadable error
	Source     Source
}

// Request judges any HTTP request for the server. The exchange must be closed.
func (g *Guard) Request(ctx context.Context, in Incoming) *Exchange {
	id := in.Header.Get(wire.HeaderSession)
	if len(id) > maxSessionID {
		id, in.Unreadable = "", fmt.Errorf("%s is over the limit of %d bytes", wire.HeaderSession, maxSessionID)
	}
	if g.opt.Blind {
		id = ""
	}
	x := g.session(ctx, id).exchange(in.Source)
	x.ending = in.Method == http.MethodDelete
	if g.opt.Cache != nil {
		x.caller = callerDigest(in.Header)
	}
	switch m, err := x.readHTTP(in); {
	case err != nil:
		x.refuseUnreadable(ctx, err)
	case m != nil:
		x.handle(ctx, m)
	}

	x.Remove = []string{wire.HeaderTask, wire.HeaderCertificate, wire.HeaderSalt}
	if g.opt.Blind {
		x.Body = in.Body
	} else {
		x.Remove = append(x.Remove, "Content-Encoding")
		x.Set.Set("Accept-Encoding", "identity")
	}
	x.Remove = slices.DeleteFunc(x.Remove, func(name string) bool { return x.Set.Get(name) != "" })
	return x
}

// Unwrap reads an HTTP request for a transport that passes only messages to the
// guards of several servers. It judges nothing but what cannot be read, and
// moves the task's token from its header into the message.
func (g *Guard) Unwrap(ctx context.Context, in Incoming) *Exchange {
	x := g.NewSession().exchange(Source{})
	m, err := x.readHTTP(in)
	key := wire.MetaKey(wire.HeaderTask)
	if err == nil && m != nil && m.IsRequest() && x.token != "" {
		if err = x.takeToken(m.Meta().Text(key)); err == nil {
			m = m.With("params", m.Params.With("_meta", m.Meta().With(key, x.token)))
		}
	}
	if err != nil {
		x.refuseUnreadable(ctx, err)
	} else if m != nil {
		x.forward(m)
	}
	return x
}

// readHTTP returns the message in a request, or nil if its method has no body.
func (x *Exchange) readHTTP(in Incoming) (*wire.Message, error) {
	for _, token := range in.Header.Values(wire.HeaderTask) {
		if err := x.takeToken(token); err != nil {
			return nil, err
		}
	}
	switch {
	case in.Unreadable != nil:
		return nil, in.Unreadable
	case in.Header.Get("Upgrade") != "" && in.Header.Get("Upgrade") != "h2c":
		return nil, errors.New("an upgraded connection cannot be checked")
	case in.Method != http.MethodPost && len(in.Body) == 0:
		return nil, nil
	case in.Method != http.MethodPost:
		return nil, errors.New("only a POST may have a body")
	case wire.MediaType(in.Header) != wire.TypeJSON:
		return nil, errMediaType
	}
	body, err := wire.NewBody(in.Header, x.guard.opt.Limit)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	events, err := body.Write(in.Body, true)
	if err != nil {
		return nil, err
	}
	m, err := events[0].Data.Message()
	if err != nil {
		return nil, err
	}
	if err := wire.CheckMirror(in.Header, m); err != nil {
		return nil, &wire.Fault{Code: wire.CodeHeaderMismatch, Cause: err, ID: m.ID, Method: m.Method}
	}
	return m, nil
}

// Close ends an HTTP exchange. A request that has had no response is still
// expected, because the client may resume the stream.
func (x *Exchange) Close() {
	if x.filter != nil && x.filter.body != nil {
		x.filter.body.Close()
	}
	if x.request != nil {
		x.session.locked(func() {
			x.request.abandoned = true
			x.request.stopTimer()
		})
	}
}

// Fail returns the error to answer with when the server cannot be reached.
func (x *Exchange) Fail(cause error) *wire.Message {
	x.session.release(x.request)
	if x.request == nil {
		return wire.Failure(nil, wire.CodeInternal, cause.Error())
	}
	return wire.Failure(x.request.id, wire.CodeInternal, cause.Error())
}
