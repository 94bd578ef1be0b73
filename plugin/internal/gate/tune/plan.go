package tune

import (
	"context"
	"fmt"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// maxShown is how many of the other calls that a change lets through are listed.
const maxShown = 10

// A Plan is a patch, and what it does to the calls that it was tried on.
type Plan struct {
	// Proposals has one for each group with a good call, the commonest first.
	Proposals []Proposal `json:"proposals"`
	// Before and After count the calls that the bundle stops, without the patch and with it.
	Before Count `json:"stopped_before"`
	After  Count `json:"stopped_after"`
	// Caught counts those that only the patch stops.
	Caught Count `json:"newly_stopped"`
	// Untold counts the calls that could not be decided again, and Why gives the cause for one.
	Untold int    `json:"could_not_tell"`
	Why    string `json:"why,omitempty"`
	// Patch is a unified diff of the bundle's folder, or "". Its cases hold users' words and results.
	Patch string `json:"patch"`
}

// A Proposal is the changes for one group, or why there are none.
type Proposal struct {
	Group
	Changes []Change `json:"changes"`
	WhyNot  string   `json:"why_not,omitempty"`
}

// A Change is one edit of the bundle, with its effect on top of those before it.
type Change struct {
	// Kind is alias, threshold, kind or source.
	Kind    string `json:"kind"`
	Summary string `json:"summary"`
	// Mends counts the good calls of its group that it lets through.
	Mends int `json:"mends"`
	// Also counts the other calls that it lets through, and Others lists some, the bad ones first.
	Also   Count  `json:"also"`
	Others []Stop `json:"others"`
}

// Propose tries changes to the policy folder dir for each group in a scope. It
// decides thousands of calls again, so it takes from seconds to minutes.
func (t *Tuner) Propose(ctx context.Context, dir string, scope Scope) (*Plan, error) {
	if dir == "" {
		return nil, fmt.Errorf("%w: a patch needs the policy's folder\nhint: run groundwall tune --bundle DIR on a checkout of it", gate.ErrInvalid)
	}
	source, err := snapshot.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	s := &study{drafter: gate.NewDrafter(t.gate.Config())}
	defer s.drafter.Close()
	if s.bundle, err = s.draft(ctx, source); err != nil {
		return nil, err
	}
	calls, _, err := t.read(ctx, Scope{Since: scope.Since, Through: scope.Through})
	if err != nil {
		return nil, err
	}
	untold, why, err := t.enrol(ctx, s, calls)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Proposals: []Proposal{}, Before: count(stoppedOf(s.calls)), Untold: untold}
	s.spare = int(badShare * float64(plan.Before.Bad))

	var chosen []*trial
	for _, group := range groupsOf(calls, scope) {
		if group.Stopped.Good == 0 {
			continue
		}
		proposal, trials, err := t.mend(ctx, s, group)
		if err != nil {
			return nil, err
		}
		plan.Proposals, chosen = append(plan.Proposals, proposal), append(chosen, trials...)
	}

	all, err := s.current(ctx, func(Call) bool { return true }) // an alias also bears on the tools that it competes with
	if err != nil {
		return nil, err
	}
	for _, c := range all {
		if c.untold != nil {
			plan.Untold, why = plan.Untold+1, c.untold
		}
	}
	if why != nil {
		plan.Why = why.Error()
	}
	plan.After = count(stoppedOf(all))
	plan.Caught = count(slices.DeleteFunc(stoppedOf(all), func(c *subject) bool { return !c.passed }))
	plan.Patch, err = s.patch(ctx, dir, source, chosen)
	return plan, err
}

// mend makes changes for a group while they help.
func (t *Tuner) mend(ctx context.Context, s *study, group Group) (p Proposal, chosen []*trial, _ error) {
	p = Proposal{Group: group, Changes: []Change{}}
	for range maxChanges {
		best, whyNot, err := s.choose(ctx, Scope{Rule: group.Rule, Tool: group.Tool})
		if err != nil || best == nil {
			if chosen == nil {
				p.WhyNot = whyNot
			}
			return p, chosen, err
		}
		others := best.freed[best.mended:]
		var shown []Call
		for _, label := range []Label{Bad, "", Good} {
			for _, c := range others {
				if c.Label == label && len(shown) < maxShown {
					shown = append(shown, c.Call)
				}
			}
		}
		change := Change{Kind: best.kind, Summary: best.summary, Mends: best.mended, Also: count(others)}
		if change.Others, err = t.describe(ctx, shown); err != nil {
			return p, nil, err
		}
		s.bundle, s.spare = best.bundle, s.spare-change.Also.Bad
		best.bundle = nil // so that each compiled policy is freed when the next replaces it
		p.Changes, chosen = append(p.Changes, change), append(chosen, best)
	}
	return p, chosen, nil
}
