package cases

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// A Runner runs a repository's tests on each of some engines.
type Runner struct {
	Source    *snapshot.Source
	Options   snapshot.Options
	Engines   []string
	Overrides record.Overrides
	Verifiers *builtin.Verifiers
	// Lacking holds the needs of cases that this machine cannot meet.
	Lacking map[string]bool
}

// A Result is the outcome of one case or one Rego test.
type Result struct {
	Kind   string `json:"kind"` // case or rego
	Name   string `json:"name"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Status string `json:"status"` // pass, fail or skip
	// Notes say why it failed or was skipped.
	Notes []string `json:"notes,omitempty"`
}

func (r *Result) fail(format string, args ...any) {
	r.Status, r.Notes = "fail", append(r.Notes, fmt.Sprintf(format, args...))
}

// Run returns the results of the cases, and then of the Rego tests.
func (r Runner) Run(ctx context.Context, cases []Case) ([]Result, error) {
	results := make([]Result, len(cases))
	for i, c := range cases {
		results[i] = Result{Kind: "case", Name: c.Name, File: c.File, Line: c.Line, Status: "pass"}
		if r.Lacking[c.Needs] {
			results[i].Status, results[i].Notes = "skip", []string{"it needs a " + c.Needs + ", and there is none"}
		}
	}
	first := make([]record.Outcome, len(cases))
	for e, kind := range r.Engines {
		r.Options.Engine.Kind = kind
		snap, _, err := r.Source.Compile(ctx, r.Options)
		if err != nil {
			return nil, err
		}
		for i, c := range cases {
			if results[i].Status != "pass" {
				continue
			}
			outcome, err := r.decide(ctx, snap, c)
			switch fault := c.judge(outcome); {
			case ctx.Err() != nil:
				return nil, context.Cause(ctx)
			case err != nil:
				results[i].fail("on %s: %v", kind, err)
			case e > 0 && !reflect.DeepEqual(summary(outcome), summary(first[i])):
				results[i].fail("the engines differ: %s gives %v, and %s gives %v", r.Engines[0], summary(first[i]), kind, summary(outcome))
			case fault != "":
				results[i].fail("%s", fault)
				for _, reason := range call.WithRules(outcome.Reasons...) {
					results[i].fail("%s: %s [%s]", reason.Code, reason.Message, reason.Rule)
				}
			}
			first[i] = outcome
		}
	}
	tests, err := r.rego(ctx)
	return append(results, tests...), err
}

func (r Runner) rego(ctx context.Context) (results []Result, _ error) {
	if !slices.ContainsFunc(slices.Collect(maps.Keys(r.Source.Modules)), func(name string) bool { return strings.HasSuffix(name, "_test.rego") }) {
		return nil, nil // and nothing need be compiled
	}
	for _, kind := range r.Engines {
		r.Options.Engine.Kind = kind
		tests, err := r.Source.Test(ctx, r.Options.Engine)
		if err != nil {
			return nil, err
		}
		for i, test := range tests {
			if i == len(results) {
				results = append(results, Result{Kind: "rego", Name: test.Name, File: test.File, Line: test.Line, Status: "pass"})
			}
			if test.Err != nil {
				results[i].fail("on %s: %v", kind, test.Err)
			}
		}
	}
	return results, nil
}

func (r Runner) decide(ctx context.Context, snap *snapshot.Snapshot, c Case) (_ record.Outcome, err error) {
	if err := c.scenario.Unreadable; err != nil {
		return record.Outcome{Decision: call.Deny, Reasons: []call.Reason{{Code: call.BadCall, Stage: "read", Message: err.Error()}}}, nil //nolint:nilerr // it is the verdict
	}
	if c.scenario.Offered != nil {
		if snap, err = snap.Subset(c.scenario.Offered); err != nil {
			return record.Outcome{}, err
		}
	}
	r.Overrides.Grounding = cmp.Or(c.Grounding, r.Overrides.Grounding)
	s := score.Bench{Overrides: r.Overrides, Verifiers: r.Verifiers}.Situation(c.scenario, snap.Registry)
	if !c.hasTask {
		s = gate.Situation{Question: s.Question, Verifiers: s.Verifiers}
		s.Question.Task, s.Question.History = nil, record.HistoryUnseen
	}
	if c.hasResult || c.Failed {
		s.Question.Ask, s.Question.Result, s.Question.Failed = record.AskResult, c.Result, c.Failed
	}
	return gate.Decide(ctx, snap, s)
}

// summary is what engines must agree on. Messages may differ, since a solver may
// find another counterexample each time.
func summary(o record.Outcome) []any { return []any{o.Decision, codes(o.Reasons), o.Freeze} }

func codes(reasons []call.Reason) []call.Code {
	found := []call.Code{}
	for _, reason := range reasons {
		found = append(found, reason.Code)
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// judge returns how an outcome differs from what the case wants, or "".
func (c Case) judge(o record.Outcome) string {
	got, want := codes(o.Reasons), slices.Compact(slices.Sorted(slices.Values(c.Codes)))
	says := func(reason call.Reason) bool { return strings.Contains(reason.Message, c.Message) }
	// Such a denial would pass for the one that the case is about.
	for _, accident := range []call.Code{call.BadCall, call.UnknownTool, call.NoTask, call.Unavailable} {
		if o.Decision == c.Decision && c.Codes == nil && slices.Contains(got, accident) {
			return fmt.Sprintf("the call is refused with %s; if that is meant, list it under codes", accident)
		}
	}
	switch {
	case o.Decision != c.Decision:
		return fmt.Sprintf("the decision is %s, and should be %s", o.Decision, c.Decision)
	case c.Codes != nil && !slices.Equal(got, want):
		return fmt.Sprintf("the codes are %v, and should be %v", got, want)
	case c.Message != "" && !slices.ContainsFunc(o.Reasons, says):
		return fmt.Sprintf("no reason says %q", c.Message)
	}
	return ""
}
