package tune

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
)

// badShare is the share of the bad calls that were stopped which a whole patch may let through.
const badShare = 0.02

// prices says, for each round, how many good calls a change must let through for each bad
// one. They fall, so that the few bad calls which a patch may cost go where they buy most.
var prices = []int{12, 6, 3, 3}

// choose changes the bundle for the good calls of a scope, and returns the trials that it took.
func (s *study) choose(ctx context.Context, scope Scope) (chosen []*trial, _ error) {
	spare := int(badShare * float64(count(stoppedOf(s.calls)).Bad))
	for _, price := range prices {
		winners, err := s.winners(ctx, scope, price, spare)
		if err != nil {
			return nil, err
		} else if len(winners) == 0 {
			continue
		}
		// An alias also bears on the tools that it competes with, so only all of them together show the cost.
		d, err := s.runTogether(ctx, winners)
		if err != nil {
			return nil, err
		}
		before, was := s.bundle, count(stoppedOf(s.calls)).Bad
		s.adopt(ctx, d)
		if cost := was - count(stoppedOf(s.calls)).Bad; cost <= spare {
			chosen, spare = append(chosen, winners...), spare-cost
		} else {
			s.adopt(ctx, before)
		}
	}
	return chosen, ctx.Err()
}

// winners returns a new trial of the best edits for each tool, as far as spare bad calls pay for them.
func (s *study) winners(ctx context.Context, scope Scope, price, spare int) (winners []*trial, _ error) {
	var offered, unchanged []*trial
	for _, f := range s.files(scope) {
		offers, err := s.offers(ctx, f)
		if err != nil {
			return nil, err
		}
		for _, edits := range offers {
			offered = append(offered, f.trial(edits...))
		}
		t := f.trial()
		t.decide(ctx, s.bundle, f.calls)
		unchanged = append(unchanged, t)
	}
	if err := s.run(ctx, offered); err != nil {
		return nil, err
	}
	// Once no rule stops a call, its score still may.
	var lowered []*trial
	for _, t := range slices.Concat(unchanged, offered) {
		if next := t.withThreshold(s.lowestThreshold(), price, spare); next != nil {
			lowered = append(lowered, next)
		}
	}
	if err := s.run(ctx, lowered); err != nil {
		return nil, err
	}

	trials := slices.Concat(offered, lowered)
	slices.SortStableFunc(trials, func(a, b *trial) int { return cmp.Or(b.worth(price)-a.worth(price), a.breadth()-b.breadth()) })
	for _, t := range trials {
		if t.changesFacts() && len(among(t.freed, t.wanted)) < 2 {
			continue // a new meaning for a word or an argument may help one call by chance
		}
		cost := count(t.freed).Bad
		if t.worth(price) > 0 && cost <= spare && !slices.ContainsFunc(winners, func(w *trial) bool { return w.file == t.file }) {
			winners, spare = append(winners, t.trial(t.edits...)), spare-cost
		}
	}
	return winners, nil
}

// files returns one for each tool that has a wanted call in a scope.
func (s *study) files(scope Scope) (files []*file) {
	byTool := map[string][]*subject{}
	for _, c := range s.calls {
		byTool[c.Tool] = append(byTool[c.Tool], c)
	}
	for _, id := range slices.Sorted(maps.Keys(byTool)) {
		wanted := slices.DeleteFunc(stoppedOf(byTool[id]), func(c *subject) bool {
			return c.Label != Good || !c.stopped() || !scope.has(c.Call) ||
				slices.ContainsFunc(c.now.Reasons(), func(r call.Reason) bool { return r.Stage != "ground" || slices.Contains(firm, r.Rule) })
		})
		if tool, _ := s.bundle.Registry.Lookup(id); tool != nil && len(wanted) > 0 {
			files = append(files, &file{tool, byTool[id], wanted})
		}
	}
	return files
}
