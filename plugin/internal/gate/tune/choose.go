package tune

import (
	"cmp"
	"context"
	"slices"
)

const (
	// badCost is how many good calls a change must let through for each bad one.
	badCost = 3
	// badShare is the share of the bad calls that were stopped which a whole patch may let through.
	badShare = 0.02
	// maxChanges is how many changes one group gets.
	maxChanges = 3
)

// A trial is what a change does to the calls that it can reach.
type trial struct {
	change
	bundle *draft
	// mended counts the good calls of the group that it lets through.
	mended int
	// freed are all that it lets through, and caught those that it newly stops.
	freed, caught []*subject
	// untold is why it could not decide some call.
	untold error
}

func count(calls []*subject) (n Count) {
	for _, c := range calls {
		n.add(c.Label)
	}
	return n
}

// worth takes a call that ran, and that nobody called bad, to be good.
func (t *trial) worth() int {
	return t.mended - badCost*count(t.freed).Bad - (len(t.caught) - count(t.caught).Bad)
}

// run adds what the change does to some calls.
func (t *trial) run(ctx context.Context, calls []*subject) error {
	decided, faults := t.bundle.decide(ctx, calls)
	for i, c := range calls {
		if was, is := passes(c.now), passes(decided[i]); is && !was {
			t.freed = append(t.freed, c)
		} else if was && !is {
			t.caught = append(t.caught, c)
		}
	}
	t.untold = cmp.Or(t.untold, cmp.Or(faults...))
	return ctx.Err()
}

// choose returns the change that does most for the good calls of a group that
// are still stopped, and the narrowest of those that do as much. If none will
// do, it returns why.
func (s *study) choose(ctx context.Context, group Scope) (best *trial, whyNot string, _ error) {
	stops, err := s.current(ctx, func(c Call) bool { return c.Tool == group.Tool && c.stopped() })
	if err != nil {
		return nil, "", err
	}
	good := slices.DeleteFunc(slices.Clone(stops), func(c *subject) bool { return c.Label != Good || !group.has(c.Call) })
	wanted, stops := stoppedOf(good), stoppedOf(stops)
	if len(good) == 0 {
		return nil, "its good calls were stopped by the gate itself, as for a spent budget, or are too old to try", nil
	} else if len(wanted) == 0 {
		return nil, "its good calls pass under the bundle as it is, or with the changes above", nil
	}
	changes, err := s.changes(ctx, wanted, stops)
	if err != nil {
		return nil, "", err
	}
	whyNot = "no alias, kind, source or threshold lets its good calls through"
	if group.Rule == "only_looks" { // no label can show what a tool does
		whyNot += "; if the tool changes nothing, set read_only in its review"
	}
	for _, c := range changes {
		floor := 0
		if best != nil {
			floor = best.worth()
		}
		t, err := s.try(ctx, c, wanted, floor)
		switch {
		case err != nil:
			return nil, "", err
		case t.worth() > floor && count(t.freed).Bad <= s.spare:
			best = t
		case t.mended > 0:
			whyNot = "each change that helps also lets too many bad calls through, or stops good ones"
		case t.untold != nil:
			whyNot = "a change cannot be tried: " + t.untold.Error()
		}
	}
	return best, whyNot, nil
}

// try runs a change on the wanted calls, and on the others while it may be worth more than floor.
func (s *study) try(ctx context.Context, c change, wanted []*subject, floor int) (*trial, error) {
	t := &trial{change: c}
	if len(wanted) <= floor {
		return t, nil
	}
	var err error
	if t.bundle, err = s.draft(ctx, c.applyTo(s.bundle.source)); err != nil {
		return nil, err
	}
	if err := t.run(ctx, wanted); err != nil {
		return nil, err
	}
	t.mended = len(t.freed)
	for _, stopped := range []bool{true, false} {
		if t.worth() <= floor || count(t.freed).Bad > s.spare {
			break
		}
		others, err := s.current(ctx, func(o Call) bool { return o.stopped() == stopped && c.reaches(o) })
		if err == nil {
			err = t.run(ctx, slices.DeleteFunc(others, func(o *subject) bool { return slices.Contains(wanted, o) }))
		}
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}
