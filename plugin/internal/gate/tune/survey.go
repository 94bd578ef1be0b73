package tune

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// A Survey is what was stopped, or would have been.
type Survey struct {
	// From is the time of the first call, and Through the last entry that was read.
	From    time.Time `json:"from,omitzero"`
	Through int64     `json:"through"`
	Calls   int       `json:"calls"`
	Stopped Count     `json:"stopped"`
	// Groups and Tools have the commonest first.
	Groups []Group     `json:"groups"`
	Tools  []Readiness `json:"tools"`
}

// A Group is the calls of one tool that one rule stopped. A call is in the group of each of its rules.
type Group struct {
	Rule    string    `json:"rule"`
	Tool    string    `json:"tool"`
	Stopped Count     `json:"stopped"`
	Latest  time.Time `json:"latest"`
}

// Survey sums up the calls of a scope. Its rule selects groups, and leaves the rest whole.
func (t *Tuner) Survey(ctx context.Context, s Scope) (Survey, error) {
	rule := s.Rule
	s.Rule = ""
	calls, last, err := t.read(ctx, s)
	survey := Survey{Through: last, Calls: len(calls), Groups: groupsOf(calls, Scope{Rule: rule}), Tools: readinessOf(calls)}
	for _, c := range calls {
		if survey.From = cmp.Or(survey.From, c.Time); c.stopped() {
			survey.Stopped.add(c.Label)
		}
	}
	return survey, err
}

func groupsOf(calls []Call, s Scope) []Group {
	groups := map[[2]string]Group{}
	for _, c := range calls {
		for _, rule := range c.Rules {
			if s.has(c) && (s.Rule == "" || s.Rule == rule) {
				g := groups[[2]string{rule, c.Tool}]
				g.Rule, g.Tool, g.Latest = rule, c.Tool, c.Time
				g.Stopped.add(c.Label)
				groups[[2]string{rule, c.Tool}] = g
			}
		}
	}
	all := slices.AppendSeq([]Group{}, maps.Values(groups))
	slices.SortFunc(all, func(a, b Group) int {
		return cmp.Or(b.Stopped.All()-a.Stopped.All(), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Rule, b.Rule))
	})
	return all
}

// A Stop is a call with what a person needs to label it. Its text is not ours: show it as text.
type Stop struct {
	Call
	// Turns are what the user had said.
	Turns     []string       `json:"turns"`
	Arguments map[string]any `json:"arguments"`
	Reasons   []call.Reason  `json:"reasons"`
}

// Stops returns up to limit of the stopped calls of a scope, the latest first.
// For those before them, set the scope's Through below the last one's entry.
func (t *Tuner) Stops(ctx context.Context, s Scope, limit int) ([]Stop, error) {
	calls, _, err := t.read(ctx, s)
	if err != nil {
		return nil, err
	}
	calls = latest(calls, limit, Call.stopped)
	slices.Reverse(calls)
	return t.describe(ctx, calls)
}

// latest returns the last n of the calls that keep selects.
func latest(calls []Call, n int, keep func(Call) bool) []Call {
	kept := slices.DeleteFunc(slices.Clone(calls), func(c Call) bool { return !keep(c) })
	return kept[max(0, len(kept)-max(0, n)):]
}

func (t *Tuner) describe(ctx context.Context, calls []Call) ([]Stop, error) {
	stops := []Stop{}
	for _, c := range calls {
		past, _, err := t.past(ctx, c)
		if errors.Is(err, ledger.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		turns, err := past.Turns(ctx)
		if err != nil && !errors.Is(err, gate.ErrForgotten) {
			return nil, err
		}
		stops = append(stops, Stop{c, append([]string{}, turns...), past.Question.Arguments, past.Reasons()})
	}
	return stops, nil
}

// past returns the decision of a call, or [ledger.ErrNotFound] if retention has just taken it.
func (t *Tuner) past(ctx context.Context, c Call) (p gate.Past, a record.Authority, _ error) {
	e, err := t.gate.Ledger().Entry(ctx, c.Entry)
	if err != nil || e.Erased {
		return p, a, cmp.Or(err, ledger.ErrNotFound)
	}
	err = errors.Join(json.Unmarshal(e.Body, &a), canon.Unmarshal(e.Private, &p.Decision))
	p.Log, p.Task, p.Position = t.gate.Ledger(), e.Task, a.Position
	return p, a, err
}
