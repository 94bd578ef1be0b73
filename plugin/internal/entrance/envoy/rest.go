package envoy

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/registry/rest"
)

// maxResultBytes is how much of a REST response is held back and read. It leaves
// room for text to grow when the gate writes it as JSON.
const maxResultBytes = gate.MaxResultBytes / 2

func (r *Routes) judgeREST(ctx context.Context, s *server, router *rest.Router, req *request) *outcome {
	target, found := strings.CutPrefix(req.target, s.prefix)
	if !found || !strings.HasPrefix(target, "/") {
		return r.admit(ctx, req, gate.Request{Unreadable: fmt.Errorf("the path does not start with %s/", s.prefix)})
	}
	name, arguments, err := router.Read(rest.Request{
		Method: req.method, Target: target, Header: req.header, Body: req.body, Unseen: req.unseen,
	})
	ask := gate.Request{Call: call.Call{Tool: s.name + "/" + name, Arguments: arguments}, Unreadable: err}
	switch {
	case req.unreadable != nil:
		ask.Unreadable = req.unreadable
	case errors.Is(err, rest.ErrNoOperation):
		// The path may hold users' data, so it stays out of the tool's name.
		ask = gate.Request{Call: call.Call{Tool: fmt.Sprintf("%s/(%.16s of an unknown path)", s.name, req.method), Arguments: map[string]any{}}}
	case err == nil && s.polled:
		ask.Live, ask.Unavailable = s.watch.Live(ctx, name)
	}
	return r.admit(ctx, req, ask)
}

// admit asks the gate about a request that is not MCP.
func (r *Routes) admit(ctx context.Context, req *request, ask gate.Request) *outcome {
	ask.Token = strings.Join(req.header.Values(wire.HeaderTask), ",")
	ask.Entrance, ask.Blind = req.entrance, req.entrance == extAuthz
	ask.Reports = !ask.Blind
	v := r.gate.Admit(ctx, ask)
	if !v.Allowed() {
		return refusal(v)
	}
	o := &outcome{verdict: &v, body: req.body, set: http.Header{}}
	if v.Certificate != "" {
		o.set.Set(wire.HeaderCertificate, v.Certificate)
		o.set.Set(wire.HeaderSalt, v.ArgumentsSalt)
	}
	if !ask.Blind && v.Action != "" {
		o.set.Set("Accept-Encoding", "identity")
		o.respond = func(status int, header http.Header) filter {
			return (&result{gate: r.gate, action: v.Action, status: status, header: header}).filter
		}
	}
	return o
}

// A result holds back a REST response until the gate has read it.
type result struct {
	gate     *gate.Gate
	action   string
	status   int
	header   http.Header
	held     []byte
	released bool
}

func (r *result) filter(ctx context.Context, piece []byte, last bool) passage {
	if r.released {
		return passage{body: piece}
	}
	r.held = append(r.held, piece...)
	if !last && len(r.held) <= maxResultBytes && wire.MediaType(r.header) != wire.TypeStream {
		return passage{hold: true}
	}
	value, whole := readResult(r.header, r.held)
	v := r.gate.Result(ctx, gate.Result{
		Action: r.action, Value: value, Failed: r.status >= http.StatusBadRequest,
		Partial: !whole || !last || r.status == http.StatusPartialContent,
	})
	if !v.Allowed() {
		return passage{reply: verdictReply(v, "The call ran, but Groundwall withheld its result.")}
	}
	body := r.held
	r.held, r.released = nil, true
	return passage{body: body}
}

// readResult returns a body as JSON, or else as text, and whether that is all of it.
func readResult(header http.Header, body []byte) (value any, whole bool) {
	whole = true
	switch strings.ToLower(strings.Join(header.Values("Content-Encoding"), ",")) {
	case "", "identity":
	case "gzip":
		unzipped, err := gzip.NewReader(bytes.NewReader(body))
		if err != nil {
			return nil, len(body) == 0
		}
		body, err = io.ReadAll(io.LimitReader(unzipped, maxResultBytes+1))
		whole = err == nil && len(body) <= maxResultBytes
	default:
		return nil, len(body) == 0
	}
	if text, err := canon.Compact(json.RawMessage(body)); err == nil && len(body) > 0 {
		return text, whole && utf8.Valid(body)
	}
	if bytes.IndexByte(body, 0) >= 0 { // not text
		return nil, false
	}
	return strings.ToValidUTF8(string(body), " "), whole && utf8.Valid(body)
}
