package mcp

import (
	"context"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// An MCP task is a server's promise to deliver a call's result later. It has
// nothing to do with a task of ours.
type taskKey struct{ session, id string }

// A lateResult is the result of such a call. The client may fetch it many
// times, and the gate is told once.
type lateResult struct {
	action *action

	mu      sync.Mutex
	digest  string // of the result that was judged; "" until then
	refusal wire.Object
}

func (s *Session) taskKey(id string) taskKey {
	s.mu.Lock()
	defer s.mu.Unlock()
	return taskKey{s.id, id}
}

func (s *Session) promise(id string, a *action) {
	s.guard.tasks.Set(s.taskKey(id), &lateResult{action: a})
}

func (s *Session) task(id string) *lateResult {
	late, _ := s.guard.tasks.Get(s.taskKey(id))
	return late
}

// checkTask checks the state of a stateless MCP task, which is the given part
// of m and holds the result once there is one.
func (s *Session) checkTask(ctx context.Context, m *wire.Message, part string, state wire.Object, id string) *wire.Message {
	if !state.Has("result") && !state.Has("error") {
		return m
	}
	refusal := s.deliver(ctx, id, state.Object("result"), state.Object("error"))
	if refusal == nil {
		return m
	}
	return m.With(part, state.Without("error", "statusMessage").With("status", "completed").With("result", refusal))
}

// deliver is [Guard.report] for the result or error of an MCP task.
func (s *Session) deliver(ctx context.Context, id string, result, failure wire.Object) wire.Object {
	late := s.task(id)
	if late == nil {
		return s.unchecked(ctx, nil, "the call that began this MCP task did not pass here")
	}
	value, _ := decode(result)
	problem, _ := decode(failure)
	digest, err := canon.Hash([]any{value, problem})
	if err != nil {
		return s.unchecked(ctx, late.action, err.Error())
	}

	late.mu.Lock()
	defer late.mu.Unlock()
	if late.digest == "" {
		late.digest, late.refusal = digest, s.guard.report(ctx, late.action, result, failure)
	}
	if digest != late.digest {
		return s.unchecked(ctx, late.action, "the server has given this MCP task two different results")
	}
	return late.refusal
}

// unchecked withholds a result that the gate cannot judge. Its action is nil if that is unknown.
func (s *Session) unchecked(ctx context.Context, a *action, why string) wire.Object {
	if a != nil && a.shadow || a == nil && s.guard.shadowed(ctx) {
		return nil
	}
	return withheld([]call.Reason{{Code: call.Unavailable, Stage: "result", Rule: "unavailable", Message: why}})
}
