package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// Check returns what the client gets in place of a message from the server.
// That is nil for the response to a request that has timed out.
func (s *Session) Check(ctx context.Context, m *wire.Message, from Source) *wire.Message {
	ctx = context.WithoutCancel(ctx) // what has run is recorded, even if its client has gone
	if !m.IsResponse() {
		s.hear(m)
	}
	switch {
	case m.Method == upstream.ToolsChanged && from.Changed != nil:
		from.Changed()
	case m.Method == upstream.ToolsChanged && from.Watch != nil:
		from.Watch.Changed()
	case strings.HasPrefix(m.Method, "notifications/tasks"):
		return s.checkTask(ctx, m, "params", m.Params, m.Params.Text("taskId"))
	case m.IsResponse() && m.ID != nil:
		if r := s.take(m.ID); r != nil {
			if checked := s.checkResponse(ctx, r, m); r.timeout == nil {
				return checked
			}
			return nil
		}
		return wire.Failure(m.ID, wire.CodeInternal, "a response was withheld, because no request is waiting for it here")
	}
	return m
}

func (s *Session) checkResponse(ctx context.Context, r *request, m *wire.Message) *wire.Message {
	switch {
	case m.Ours:
	case r.method == methodCall:
		return s.checkCall(ctx, r, m)
	case r.method == methodTaskResult:
		if refusal := s.deliver(ctx, r.subject, m.Result, m.Error); refusal != nil && (m.Result != nil || s.task(r.subject) != nil) {
			return wire.Success(m.ID, refusal)
		}
	case m.Error != nil:
	case r.method == methodList:
		return s.guard.checkList(ctx, r, m)
	case r.method == methodResource || r.method == methodPrompt:
		return s.guard.observe(ctx, r, m)
	case strings.HasPrefix(r.method, "tasks/"):
		return s.checkTask(ctx, m, "result", m.Result, r.subject)
	}
	return m
}

// checkCall deals with the three ways in which a call is answered: with a
// request for more input, with the promise of a result, or with the result.
func (s *Session) checkCall(ctx context.Context, r *request, m *wire.Message) *wire.Message {
	var a *action
	if s.locked(func() { a = r.action }); a == nil {
		return wire.Failure(m.ID, wire.CodeInternal, "the server answered a call that it was not sent")
	}
	if !hasOutput(m.Result) {
		switch kind := m.Result.Text("resultType"); {
		case r.stateless && kind == "input_required":
			return s.guard.pause(a, m)
		case r.stateless && kind == "task":
			s.promise(m.Result.Text("taskId"), a)
			return s.checkTask(ctx, m, "result", m.Result, m.Result.Text("taskId"))
		case a.mayDefer && m.Result.Object("task").Has("taskId"):
			s.promise(m.Result.Object("task").Text("taskId"), a)
			return m
		}
	}
	return s.guard.conclude(ctx, a, m)
}

// hasOutput reports whether a client could find something for the model in a
// result, whatever type the result claims to be.
func hasOutput(result wire.Object) bool {
	return result.Has("content") && string(result.Get("content")) != "[]" ||
		result.Has("structuredContent") || result.Unambiguous("content", "structuredContent") != nil
}

// conclude returns a call's response, or the refusal that takes its place.
func (g *Guard) conclude(ctx context.Context, a *action, m *wire.Message) *wire.Message {
	if refusal := g.report(ctx, a, m.Result, m.Error); refusal != nil {
		return wire.Success(m.ID, refusal)
	}
	if m.Result != nil && !m.Result.True("isError") {
		g.opt.Cache.put(a.cacheKey, m.Result)
	}
	return m
}

// report gives the gate an action's result, or else its error. It returns nil
// if the client may have that, and otherwise the result to send instead.
func (g *Guard) report(ctx context.Context, a *action, result, failure wire.Object) wire.Object {
	failed := result == nil || result.True("isError")
	if result == nil {
		result = failure
	}
	value, partial := decode(result)
	v := g.opt.Gate.Result(ctx, gate.Result{
		Action: a.id, Value: value, Failed: failed, Partial: partial,
		Unreadable: result.Unambiguous("content", "structuredContent", "isError"),
	})
	if v.Allowed() || a.shadow {
		return nil
	}
	return withheld(v.Reasons)
}

// observe adds a resource or a prompt to the history of the task that read it.
func (g *Guard) observe(ctx context.Context, r *request, m *wire.Message) *wire.Message {
	value, partial := decode(m.Result)
	source := fmt.Sprintf("%s %s %.500s", g.opt.Server, r.method, r.subject)
	err := g.opt.Gate.Observe(ctx, r.token, gate.Observation{Source: source, Value: value, Partial: partial})
	if err != nil && !g.shadowed(ctx) {
		return wire.Failure(m.ID, wire.CodeInternal, "the response was withheld, because it cannot join the task's history: "+err.Error())
	}
	return m
}

// decode returns a result as JSON text, less the protocol's bookkeeping. It
// is partial if a model may read more in it than we can: a picture, a sound or
// a binary resource.
func decode(result wire.Object) (value any, partial bool) {
	text := json.RawMessage(result.Without("resultType", "ttlMs", "cacheScope", "_meta").Bytes())
	compact, err := canon.Compact(text)
	if err != nil {
		return text, true // the gate refuses it for the same reason
	}
	first, whole, _ := canon.Expand(compact, gate.MaxResultValues)
	object, _ := first.(map[string]any)
	return compact, !whole || opaque(object["content"]) || opaque(object["contents"]) || opaque(object["messages"])
}

func opaque(v any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, opaque)
	case map[string]any:
		return v["data"] != nil || v["blob"] != nil || opaque(v["resource"]) || opaque(v["content"])
	}
	return false
}
