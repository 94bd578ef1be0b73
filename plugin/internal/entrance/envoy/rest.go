package envoy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/registry/rest"
)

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
	case len(req.body) > canon.MaxCallBytes:
		ask.Call.Arguments, ask.Unreadable = nil, entrance.TooLarge(canon.MaxCallBytes)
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
