package tune

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// maxStudied is how many of the latest stopped calls changes are tried on, and how many allowed ones.
const maxStudied = 2000

// A study holds recorded calls, and the bundle with the changes that have been chosen so far.
type study struct {
	drafter *gate.Drafter
	bundle  *draft
	calls   []*subject
	// spare is how many more bad calls the changes may let through.
	spare int
}

// A draft is a bundle, compiled.
type draft struct {
	*gate.Draft
	source *snapshot.Source
}

// A subject is a call with its decision under some draft.
type subject struct {
	Call
	now   gate.Past
	under *draft
	// passed says that the bundle allowed it before any change.
	passed bool
	// untold is why that draft could not decide it, as when it would ask the judge. It then has its earlier decision.
	untold error
}

func passes(p gate.Past) bool { return p.Outcome != nil && p.Outcome.Decision == call.Allow }

func (s *study) draft(ctx context.Context, source *snapshot.Source) (*draft, error) {
	compiled, err := s.drafter.Draft(ctx, source)
	return &draft{compiled, source}, err
}

// enrol adds calls to the study, as the bundle decides them. It returns how
// many it cannot decide again, and why not for one of them.
func (t *Tuner) enrol(ctx context.Context, s *study, calls []Call) (untold int, why, _ error) {
	calls = append(latest(calls, maxStudied, Call.stopped), latest(calls, maxStudied, func(c Call) bool { return !c.stopped() })...)
	bases := map[string]string{} // by the hash of a snapshot
	for _, c := range calls {
		past, a, err := t.past(ctx, c)
		if errors.Is(err, ledger.ErrNotFound) || err == nil && len(past.Refusal) > 0 {
			continue // the gate's own refusals are no matter of policy
		} else if err != nil {
			return 0, nil, err
		}
		if _, known := bases[a.Snapshot]; !known {
			if bases[a.Snapshot], err = t.basis(ctx, a); err != nil {
				return 0, nil, err
			}
		}
		past.Basis = bases[a.Snapshot]
		s.calls = append(s.calls, &subject{Call: c, now: past})
	}
	decided, faults := s.bundle.decide(ctx, s.calls)
	for i, c := range s.calls {
		if why = cmp.Or(why, faults[i]); faults[i] != nil {
			untold++
		} else {
			c.now, c.under, c.passed = decided[i], s.bundle, passes(decided[i])
		}
	}
	s.calls = slices.DeleteFunc(s.calls, func(c *subject) bool { return c.under == nil })
	return untold, why, ctx.Err()
}

// basis returns that of the snapshot which decided a call, or "" if it is no longer in force.
func (t *Tuner) basis(ctx context.Context, a record.Authority) (string, error) {
	e, err := t.gate.Ledger().Last(ctx, record.SnapshotStream(a.Bundle))
	if err != nil || canon.Sum(e.Private) != a.Snapshot {
		return "", err
	}
	return snapshot.Basis(e.Private)
}

// decide returns the decision of each call under d. Where it has a fault instead, the decision is as it was.
func (d *draft) decide(ctx context.Context, calls []*subject) (decided []gate.Past, faults []error) {
	decided, faults = make([]gate.Past, len(calls)), make([]error, len(calls))
	var deciding errgroup.Group
	deciding.SetLimit(max(1, runtime.GOMAXPROCS(0)/2)) // a gate may be at work in this process
	for i, c := range calls {
		if decided[i] = c.now; c.under != d {
			deciding.Go(func() error {
				decided[i], faults[i] = d.Rework(ctx, c.now)
				return nil
			})
		}
	}
	_ = deciding.Wait() // none fails
	return decided, faults
}

// current returns the calls that keep selects, as the bundle now decides them.
func (s *study) current(ctx context.Context, keep func(Call) bool) ([]*subject, error) {
	calls := slices.DeleteFunc(slices.Clone(s.calls), func(c *subject) bool { return !keep(c.Call) })
	decided, faults := s.bundle.decide(ctx, calls)
	for i, c := range calls {
		if c.under != s.bundle {
			c.now, c.under, c.untold = decided[i], s.bundle, faults[i]
		}
	}
	return calls, ctx.Err()
}

func stoppedOf(calls []*subject) []*subject {
	return slices.DeleteFunc(slices.Clone(calls), func(c *subject) bool { return passes(c.now) })
}
