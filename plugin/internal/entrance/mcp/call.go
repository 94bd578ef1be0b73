package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// An action is an admitted call on its way.
type action struct {
	id, name          string
	certificate, salt string
	shadow            bool // it was admitted in shadow mode, perhaps with the ledger away

	binding  string // a digest of the call and its task, which a repeat must match
	rounds   int    // how often the server has asked for more input
	mayDefer bool   // a legacy client asked for an MCP task
	cacheKey string // "" if the result is not to be kept
}

// call decides a tools/call.
func (x *Exchange) call(ctx context.Context, m *wire.Message) {
	g := x.guard
	req := gate.Request{Token: x.taskToken(), Entrance: g.opt.Entrance, Blind: g.opt.Blind, Reports: !g.opt.Blind}
	req.Call, req.Unreadable = g.readCall(m)
	if req.Unreadable == nil {
		req.Live, req.Unavailable = x.live(ctx, m)
		x.Unlisted = req.Unavailable
	}

	m, earlier := g.recall(m, req)
	switch {
	case earlier.hold != "":
		answer := m.Params.Object("inputResponses").Object(approvalKey)
		x.settle(ctx, m.With("params", m.Params.Without("inputResponses")), req, earlier.hold, answer)
	case earlier.action != nil:
		x.Verdict = new(g.opt.Gate.Continue(ctx, req, earlier.action.id))
		if x.Verdict.Allowed() {
			x.run(m, earlier.action)
		} else {
			x.refuse(m)
		}
	default:
		x.admit(ctx, m, req, true)
	}
}

func (g *Guard) readCall(m *wire.Message) (call.Call, error) {
	// What the user or a model answered is no part of the call, and may be larger.
	c, err := call.Parse(wire.Object{}.With("params", m.Params.Without("_meta", "inputResponses", "requestState")).Bytes())
	if err == nil && c.Tool != m.Params.Text("name") {
		err = errors.New(`"params" holds keys of another dialect`)
	}
	if err != nil {
		return call.Call{}, err
	}
	c.Tool = g.id(c.Tool)
	return c, nil
}

// tool returns the pinned tool that m calls, or nil.
func (x *Exchange) tool(ctx context.Context, m *wire.Message) (*registry.Tool, error) {
	snap, err := x.guard.opt.Gate.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return x.guard.pinned(snap.Registry, m.Params.Text("name")), nil
}

// live returns the manifest hash that the server publishes for the tool that m calls.
func (x *Exchange) live(ctx context.Context, m *wire.Message) (string, error) {
	watch := x.source.Watch
	tool, err := x.tool(ctx, m)
	x.called = tool
	switch {
	case err != nil:
		return "", err
	case tool == nil:
		// The server is not asked about made-up names. Should the gate find a
		// tool after all, it is not one that was seen here.
		return gate.Withdrawn, nil
	case watch == nil:
		return "", nil
	case x.source.List == nil:
		return watch.Live(ctx, tool.Name)
	}
	var meta wire.Object
	if m.Stateless() {
		for _, key := range []string{wire.MetaVersion, wire.MetaCapabilities, wire.MetaClient} {
			if value := m.Meta().Get(key); value != nil {
				meta = meta.With(key, value)
			}
		}
	}
	return watch.live(ctx, tool.Name, func(ctx context.Context) ([]json.RawMessage, error) { return x.source.List(ctx, meta) })
}

// admit asks the gate. Only at its first try is a held call put to a person.
func (x *Exchange) admit(ctx context.Context, m *wire.Message, req gate.Request, first bool) {
	v := x.guard.opt.Gate.Admit(ctx, req)
	x.Verdict = &v
	if !v.Allowed() {
		if put := v.Decision == call.Review && first && (x.canAsk(m) && x.ask(m, req) || x.wait(m, req)); !put {
			x.refuse(m)
		}
		return
	}
	a := &action{
		id: v.Action, name: m.Params.Text("name"), certificate: v.Certificate, salt: v.ArgumentsSalt,
		shadow: v.Shadow != "", binding: binding(req), mayDefer: m.Params.Has("task"),
	}
	if v.Certificate != "" { // shadow mode changes nothing
		a.cacheKey = x.cacheKey(ctx, m, req)
	}
	if result, ok := x.guard.opt.Cache.get(a.cacheKey); ok {
		a.cacheKey = "" // a hit does not prolong the entry's life
		x.reply(http.StatusOK, wire.Success(m.ID, x.guard.asAsked(m, x.guard.conclude(ctx, a, wire.Success(m.ID, result)).Result)))
		return
	}
	x.run(m, a)
}

// run sends an admitted call on, with its certificate.
func (x *Exchange) run(m *wire.Message, a *action) {
	if a.certificate != "" {
		x.Set.Set(wire.HeaderCertificate, a.certificate)
		x.Set.Set(wire.HeaderSalt, a.salt)
		if !x.guard.opt.Blind {
			meta := m.Meta().With(wire.MetaKey(wire.HeaderCertificate), a.certificate).With(wire.MetaKey(wire.HeaderSalt), a.salt)
			m = m.With("params", m.Params.With("_meta", meta))
		}
	}
	if x.request != nil {
		x.session.locked(func() { x.request.action = a })
	}
	x.forward(m)
}

func (x *Exchange) refuse(m *wire.Message) {
	x.reply(http.StatusOK, wire.Success(m.ID, x.guard.asAsked(m, x.withHold(toolError(x.refusal(*x.Verdict))))))
}
