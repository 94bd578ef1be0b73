package gate

import (
	"context"
	"errors"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

const (
	// MaxResultBytes is the size of the largest result that is recorded and checked.
	MaxResultBytes = 16 << 20
	// MaxResultValues is how many of a result's values join the task's history.
	MaxResultValues = 250_000
)

// Result is what a tool returned.
type Result struct {
	// Action is that of the verdict which let the call run.
	Action string
	// Value is a JSON value, or its text as a json.RawMessage, which takes less room.
	Value  any
	Failed bool
	// Partial says that the agent may read more than Value holds.
	Partial bool
	// Unreadable is why the entrance has no Value. It withholds the result, on the record.
	Unreadable error
}

// Observation is text that the agent read outside any call, such as a resource.
type Observation struct {
	Source  string
	Value   any
	Partial bool
}

// Result checks the postconditions of an action, and adds its result to the
// task's history. Unless the verdict allows, the agent should not see it.
func (g *Gate) Result(ctx context.Context, r Result) call.Verdict {
	a, err := g.running(ctx, r.Action)
	return g.conclude(ctx, r, a, err)
}

// conclude records the result of a, unless err says why a was not found.
func (g *Gate) conclude(ctx context.Context, r Result, a *running, err error) call.Verdict {
	event := Event{Step: "result", Entry: ledger.None}
	start := g.hooks.Now()
	if err == nil {
		err = g.recordResult(ctx, a, r, &event)
	}
	if errors.Is(err, errNoAction) {
		event.Verdict = call.Denial(event.Tool, call.GroundingWall, "wall", err.Error())
		event.Verdict.Reasons[0].Rule = "not_running"
	} else if err != nil {
		event.Verdict = unavailable(event.Tool, err)
		if g.shadowsAll() || a != nil && a.Shadow {
			letThrough(&event.Verdict)
		}
	}
	event.Duration = g.hooks.Now().Sub(start)
	g.hooks.Decided(ctx, event)
	return event.Verdict
}

func (g *Gate) recordResult(ctx context.Context, a *running, r Result, event *Event) error {
	event.Tool, event.Task, event.Arguments = a.Tool, a.taskID, a.call.Arguments
	err := g.consistently(ctx, a.task, func(h *history, first bool) error {
		if !first && r.Action != "" { // perhaps someone else has reported it
			if _, err := g.running(ctx, r.Action); err != nil {
				return err
			}
		}
		p := g.policy.Load()
		if p == nil {
			return ErrNoPolicy
		}
		body, decision := g.judgeResult(ctx, p, h, a, r)
		e := entry{ledger.Draft{Kind: record.KindResult, Body: body}, decision}
		expect := map[string]int64{record.SnapshotStream(p.Bundle): p.seq}
		if stream := record.ActionStream(r.Action); r.Action != "" {
			e.Streams, expect[stream] = []string{stream}, a.seq
		}
		if h != nil {
			e.Streams = append(e.Streams, record.TaskStream(h.id))
		}
		receipt, err := g.append(ctx, h, expect, e)

		event.Entry, event.Policy, event.Engine = receipt.Seq, p.Snapshot, body.Engine
		event.Verdict = call.Verdict{
			Decision: body.Decision, Tool: a.call.Tool, Action: r.Action,
			Reasons: decision.Reasons(), Evidence: call.Evidence{Mode: "none"}, Suggestions: []string{},
		}
		if body.Shadow {
			letThrough(&event.Verdict)
		}
		return err
	})
	if err == nil {
		g.readAhead(ctx, a.task)
	}
	return err
}

func (g *Gate) judgeResult(ctx context.Context, p *policy, h *history, a *running, r Result) (record.Result, *record.Decision) {
	body := record.Result{
		Action: r.Action, Tool: a.Tool, Snapshot: p.Hash, Decision: call.Deny,
		Failed: r.Failed, Partial: r.Partial, Shadow: a.Shadow,
	}
	// During an upgrade, the result answers to the definition that was called.
	request := Request{Call: a.call}
	tool, _ := find(p.compiled, a.call.Tool, "")
	if tool != nil && tool.BehaviorHash != a.BehaviorHash && tool.Previous != nil {
		request.Live = tool.Previous.ManifestHash
	}
	d := &record.Decision{Question: g.question(request, tool, p, h)}
	d.Question.Ask, d.Question.Failed = record.AskResult, r.Failed

	text, err := resultText(r.Value)
	if r.Unreadable != nil {
		err = fmt.Errorf("the result cannot be read: %w", r.Unreadable)
	}
	if err != nil {
		body.Partial = true
		d.Refusal = []call.Reason{{Code: call.Postcondition, Stage: "result", Rule: "result_unreadable", Message: err.Error()}}
	} else {
		d.Question.Result = text
		body.Engine = g.ask(ctx, p, h, d).engine
	}
	if d.Outcome != nil {
		body.Decision, body.Froze = d.Outcome.Decision, d.Outcome.Freeze && !a.Shadow
	}
	body.Codes = call.Codes(d.Reasons())
	return body, d
}

// resultText returns a result as the policy and the ledger take it: its text, or nil for null.
func resultText(v any) (any, error) {
	text, err := canon.Compact(v)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the result cannot be read: %w", err)
	case len(text) > MaxResultBytes:
		return nil, fmt.Errorf("the result is over the limit of %d MiB", MaxResultBytes>>20)
	case string(text) == "null":
		return nil, nil
	}
	return text, nil
}

// Observe adds text that the agent read to a task's history. Without a token it does nothing.
func (g *Gate) Observe(ctx context.Context, token string, o Observation) error {
	t, err := g.taskOf(ctx, token)
	if t == nil {
		return err
	}
	if o.Value, err = resultText(o.Value); err != nil {
		o.Partial = true
	}
	err = g.consistently(ctx, t, func(h *history, _ bool) error {
		if err := g.checkOpen(h); err != nil {
			return err
		}
		_, err := g.append(ctx, h, nil, entry{
			ledger.Draft{
				Kind: record.KindResult, Streams: []string{record.TaskStream(h.id)},
				Body: record.Result{Decision: call.Allow, Partial: o.Partial},
			},
			record.Decision{Question: record.Question{Ask: record.AskResult, Name: o.Source, Result: o.Value}},
		})
		return err
	})
	if err == nil {
		g.readAhead(ctx, t)
	}
	return err
}
