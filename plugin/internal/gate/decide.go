package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// Situation is a question, and what builtins may consult to answer it. A
// replay needs only the question and a tape.
type Situation struct {
	Question record.Question

	Story ground.Story
	// Recall, if it is set, gives the story instead, with a reader that has read
	// it. It is called only if a rule asks for grounding.
	Recall    func(context.Context) (ground.Story, *ground.Reader, error)
	Earlier   func(context.Context) ([]builtin.EarlierCall, error)
	Verifiers *builtin.Verifiers
	// Tape records or replays the answers of builtins. It may be nil.
	Tape *builtin.Tape
	// DecidedBy hears which engine had the last word. It may be nil.
	DecidedBy func(engine string)
}

// Decide puts a question to a snapshot's policy. It touches no ledger, and
// grants nothing: live calls, labelled cases and replays all come through here.
func Decide(ctx context.Context, snap *snapshot.Snapshot, s Situation) (record.Outcome, error) {
	q := &s.Question
	tool, err := find(snap, q.Name, q.Live)
	if errors.Is(err, registry.ErrAmbiguous) {
		// It names no rule, like the outcomes of this kind that a replay must equal.
		ambiguous := call.Reason{Code: call.BadCall, Stage: "read", Message: err.Error() + ": name it as server/name"}
		return record.Outcome{Decision: call.Deny, Reasons: []call.Reason{ambiguous}, Evidence: call.Evidence{Mode: "none"}}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, snap.Engine.Timeout())
	defer cancel()
	input, err := policyInput(ctx, q, tool)
	if err != nil {
		return record.Outcome{}, err
	}
	if s.Recall == nil && snap.Ground != nil {
		s.Recall = func(context.Context) (ground.Story, *ground.Reader, error) {
			return s.Story, snap.Ground.NewReader(), nil
		}
	}
	output, by, err := snap.Engine.Eval(builtin.With(ctx, &builtin.Scene{
		Registry:  snap.Registry,
		Tool:      tool,
		Arguments: q.Arguments,
		Earlier:   s.Earlier,
		Grounding: builtin.Grounding{Story: s.Story, Index: snap.Ground, Matcher: q.Overrides.Matcher, Unseen: q.History != record.HistoryComplete},
		Recall:    s.Recall,
		Verifiers: s.Verifiers,
	}, s.Tape), input)
	if s.DecidedBy != nil {
		s.DecidedBy(by)
	}
	if err != nil {
		return record.Outcome{}, err
	}

	outcome, err := record.ParseOutcome(output)
	if err != nil {
		return record.Outcome{}, fmt.Errorf("the policy's answer has the wrong shape: %w", err)
	}
	// An ejected gate is anyone's Rego, so its answer is held to its own terms.
	refused := outcome.Decision == call.Deny || outcome.Decision == call.Review
	allowed := outcome.Decision == call.Allow && (tool != nil || q.Ask != record.AskCall)
	if sound := refused && len(outcome.Reasons) > 0 || allowed && len(outcome.Reasons) == 0; !sound {
		return record.Outcome{}, fmt.Errorf("the policy answered %q with %d reasons", outcome.Decision, len(outcome.Reasons))
	}
	return outcome, nil
}

// PolicyFailed is the reason to deny a call for which [Decide] gave an error.
func PolicyFailed(err error) call.Reason {
	return call.Reason{Code: call.Unavailable, Stage: "policy", Rule: "policy_failed", Message: "the policy could not be evaluated: " + err.Error()}
}

// find returns the pinned tool that a call names: of its two accepted
// definitions, the one that is live.
func find(snap *snapshot.Snapshot, name, live string) (*registry.Tool, error) {
	tool, err := snap.Registry.Lookup(name)
	if accepted := tool.Accepting(live); accepted != nil {
		return accepted, nil
	}
	return tool, err
}

// policyInput adds to a question what follows from the pinned tool.
func policyInput(ctx context.Context, q *record.Question, tool *registry.Tool) ([]byte, error) {
	input, err := json.Marshal(q)
	if err != nil || tool == nil {
		return input, err
	}
	facts, err := tool.Facts()
	if err != nil {
		return nil, err
	}
	input = append(append(input[:len(input)-1], `,"tool":`...), facts...)
	misfits, err := schemaErrors(ctx, q, tool)
	if err != nil {
		return nil, err
	}
	if len(misfits) > 0 {
		text, err := json.Marshal(misfits)
		if err != nil {
			return nil, err
		}
		input = append(append(input, `,"schema_errors":`...), text...)
	}
	return append(input, '}'), nil
}

func schemaErrors(ctx context.Context, q *record.Question, tool *registry.Tool) (_ []string, err error) {
	switch {
	case q.Ask == record.AskCall && q.Arguments != nil:
		return tool.CheckArguments(ctx, q.Arguments)
	case q.Ask != record.AskResult || q.Failed || !tool.HasOutputSchema():
		return nil, nil
	}
	result := q.Result
	if text, ok := result.(json.RawMessage); ok {
		if result, _, err = canon.Expand(text, len(text)); err != nil {
			return nil, err
		}
	}
	// The schema describes MCP's structured content, or else the whole result.
	fields, _ := result.(map[string]any)
	if structured, ok := fields["structuredContent"]; ok {
		result = structured
	}
	return tool.CheckOutput(ctx, result)
}

// reading says what a decision depended on, beside its question.
type reading struct {
	actions, volatile bool
	engine            string // "" if none was reached
}

// ask completes d with the answer to its question, or with why there is none.
func (g *Gate) ask(ctx context.Context, p *policy, h *history, d *record.Decision) (read reading) {
	s := Situation{Question: d.Question, Verifiers: g.verifiers, Tape: new(builtin.Tape)}
	s.DecidedBy = func(engine string) { read.engine = engine }
	if h != nil {
		s.Story.Turns = h.turns
		if index := p.compiled.Ground; index != nil {
			defer g.reweigh(h.task)
			s.Recall = func(ctx context.Context) (ground.Story, *ground.Reader, error) {
				a := h.task.analysed(index)
				story, err := a.story(ctx, g.shelf(p), h)
				return story, a.reader, err
			}
		}
		s.Earlier = func(context.Context) ([]builtin.EarlierCall, error) {
			read.actions = true
			return h.earlier(p.compiled.Registry), nil
		}
	}
	outcome, err := Decide(ctx, p.compiled, s)
	d.Outcome, d.Answers, read.volatile = &outcome, s.Tape.Answers(), s.Tape.Volatile()
	if err != nil {
		d.Outcome = nil
		d.Refusal = append(d.Refusal, PolicyFailed(err))
	}
	return read
}
