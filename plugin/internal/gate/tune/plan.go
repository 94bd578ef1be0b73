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

// A Change is some edits for one tool that work together, with their effect on top of the earlier ones.
type Change struct {
	Edits []Edit `json:"edits"`
	// Mends counts the good calls of its group that it lets through.
	Mends int `json:"mends"`
	// Also counts the other calls that it lets through, and Others lists some, the bad ones first.
	Also   Count  `json:"also"`
	Others []Stop `json:"others"`
	// Holds counts the bad calls of its tool that the whole patch still stops. With few, little shows that it is safe.
	Holds int `json:"holds"`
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
	chosen, err := s.choose(ctx, scope)
	if err != nil {
		return nil, err
	}
	for _, group := range groupsOf(calls, scope) {
		if group.Stopped.Good > 0 {
			plan.Proposals = append(plan.Proposals, Proposal{Group: group, Changes: []Change{}})
		}
	}
	for _, tried := range chosen {
		// It goes with the group that it does most for.
		p, most := &Proposal{}, -1
		for i, other := range plan.Proposals {
			if n := len(other.goodOf(tried.freed)); other.Tool == tried.tool.ID && n > most {
				p, most = &plan.Proposals[i], n
			}
		}
		change, err := t.change(ctx, tried, p.goodOf(tried.freed))
		if err != nil {
			return nil, err
		}
		p.Changes = append(p.Changes, change)
	}
	for i, p := range plan.Proposals {
		if len(p.Changes) == 0 {
			plan.Proposals[i].WhyNot = whyNot(p.goodOf(s.calls))
		}
	}

	for _, c := range s.calls {
		if c.untold != nil {
			plan.Untold, why = plan.Untold+1, c.untold
		}
	}
	if why != nil {
		plan.Why = why.Error()
	}
	plan.After = count(stoppedOf(s.calls))
	plan.Caught = count(slices.DeleteFunc(stoppedOf(s.calls), func(c *subject) bool { return !c.passed }))
	plan.Patch, err = s.patch(ctx, dir, source, chosen)
	return plan, err
}

// goodOf returns those of some calls that are in the group, and good.
func (g Group) goodOf(calls []*subject) []*subject {
	return slices.DeleteFunc(slices.Clone(calls), func(c *subject) bool {
		return c.Label != Good || !Scope{Rule: g.Rule, Tool: g.Tool}.has(c.Call)
	})
}

// change reports on a trial that was chosen for the calls that it mended.
func (t *Tuner) change(ctx context.Context, tried *trial, mended []*subject) (_ Change, err error) {
	others := slices.DeleteFunc(slices.Clone(tried.freed), func(c *subject) bool { return slices.Contains(mended, c) })
	var shown []Call
	for _, label := range []Label{Bad, "", Good} {
		for _, c := range others {
			if c.Label == label && len(shown) < maxShown {
				shown = append(shown, c.Call)
			}
		}
	}
	change := Change{Edits: tried.edits, Mends: len(mended), Also: count(others), Holds: count(stoppedOf(tried.calls)).Bad}
	change.Others, err = t.describe(ctx, shown)
	return change, err
}

// whyNot says why no change is made for the good calls of a group.
func whyNot(good []*subject) string {
	stopped := stoppedOf(good)
	switch untried := slices.IndexFunc(stopped, func(c *subject) bool { return c.untried != nil }); {
	case len(good) == 0:
		return "its good calls were stopped by the gate itself, as for a spent budget, or are too old to try"
	case len(stopped) == 0:
		return "its good calls pass under the bundle as it is, or with the changes for other groups"
	case slices.ContainsFunc(stopped, func(c *subject) bool { return c.mendable }):
		return "each change that helps also lets too many bad calls through, or stops good ones"
	case untried >= 0:
		return "a change cannot be tried: " + stopped[untried].untried.Error()
	}
	return "no alias, kind, exception or threshold lets its good calls through, or too few requests speak for one"
}
