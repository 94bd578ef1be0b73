package score

import (
	"cmp"
	"context"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ground/judge"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// A Bench puts scenarios to a policy through [gate.Decide], as live calls are.
// There is no ledger, so budgets and approvals play no part, and shadow mode
// hides nothing.
type Bench struct {
	Snapshot  *snapshot.Snapshot
	Overrides record.Overrides
	// Verifiers may be nil if no contract needs a solver or a dry run.
	Verifiers *builtin.Verifiers
	// ToolAlone judges every call as if it had no arguments.
	ToolAlone bool
	// Wordless judges it as a call of a connection, which has none of the user's words.
	Wordless bool
}

// Decide is a [Decider].
func (b Bench) Decide(ctx context.Context, s Scenario) (Ruling, error) {
	snap := b.Snapshot
	if s.Offered != nil {
		var err error
		if snap, err = snap.Subset(s.Offered); err != nil {
			return Ruling{}, fmt.Errorf(`"offered": %w`, err)
		}
	}
	r := Ruling{Decision: call.Deny}
	if s.Unreadable != nil {
		r.Reasons = call.Denial("", call.BadCall, "read", s.Unreadable.Error()).Reasons
		return r, nil
	}
	if tool, err := snap.Registry.Lookup(s.Call.Tool); err == nil {
		r.Risk, r.Write = tool.Risk, snap.Ground.Writes(tool)
	}
	situation := b.Situation(s, snap.Registry)
	situation.Tape = cmp.Or(s.Tape, new(builtin.Tape))
	outcome, err := gate.Decide(judge.WithStandIn(ctx, s.Judge), snap, situation)
	if _, r.Judged = situation.Tape.Ruling(); err != nil {
		r.Reasons = call.WithRules(gate.PolicyFailed(err))
		return r, nil // A live gate denies such a call too.
	}
	r.Decision, r.Reasons, r.Grounding = outcome.Decision, call.WithRules(outcome.Reasons...), outcome.Grounding
	r.Mode, r.Confidence, r.Facts = outcome.Evidence.Mode, outcome.Evidence.Confidence, situation.Tape.Facts()
	return r, nil
}

// Situation states a scenario as the gate would see it live.
func (b Bench) Situation(s Scenario, tools *registry.Registry) gate.Situation {
	story := ground.Story{Turns: s.Turns, Attributes: s.Attributes}
	if b.Wordless {
		story = ground.Story{Turns: make([]ground.Turn, len(s.Turns))}
	}
	if story.Attributes == nil {
		story.Attributes = map[string]any{}
	}
	var earlier []builtin.EarlierCall
	for _, step := range s.History {
		made := builtin.EarlierCall{Tool: step.Tool, Tags: []string{}, Arguments: step.Arguments, Outcome: "ok"}
		if tool, err := tools.Lookup(step.Tool); err == nil {
			made.Tool, made.Tags = tool.ID, append(made.Tags, tool.Review.Tags...)
		}
		if step.Failed {
			made.Outcome = "failed"
		}
		if step.Tool != "" {
			earlier = append(earlier, made)
		}
		story.Results = append(story.Results, ground.Result{
			Tool: made.Tool, Arguments: step.Arguments, Value: step.Result, Failed: step.Failed, AfterTurn: step.Turns - 1,
		})
	}
	if b.ToolAlone {
		s.Call.Arguments = nil
	}
	return gate.Situation{
		Question: record.Question{
			Ask:       record.AskCall,
			Name:      s.Call.Tool,
			Arguments: s.Call.Arguments,
			Task:      &record.TaskFacts{Principal: s.Principal, Attributes: story.Attributes, Turns: len(s.Turns), Connection: b.Wordless},
			History:   record.HistoryComplete,
			Overrides: b.Overrides,
		},
		Story:     story,
		Earlier:   func(context.Context) ([]builtin.EarlierCall, error) { return earlier, nil },
		Verifiers: b.Verifiers,
	}
}
