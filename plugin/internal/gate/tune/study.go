package tune

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// maxStudied is how many of the latest stopped calls changes are tried on, and how many allowed ones.
const maxStudied = 5000

// A study holds recorded calls, and the bundle with the changes that have been chosen so far.
type study struct {
	drafter *gate.Drafter
	bundle  *draft
	calls   []*subject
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
	// mendable says that some edits would let it through, and untried is why some could not be tried on it.
	mendable bool
	untried  error
}

func (c *subject) facts() (facts ground.Facts) {
	if tape, err := builtin.Replay(c.now.Answers); err == nil {
		_ = json.Unmarshal(tape.Facts(), &facts) // a call that was not grounded has none
	}
	return facts
}

// stoppedFor reports whether a rule stops the call for the argument that has a value.
func (c *subject) stoppedFor(rule string, v provenance.Value) bool {
	return slices.ContainsFunc(c.now.Reasons(), func(r call.Reason) bool {
		return r.Rule == rule && strings.Contains(r.Cause(), `argument "`+v.Argument+`"`)
	})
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
	for i, d := range s.bundle.decide(ctx, s.calls) {
		if why = cmp.Or(why, d.fault); d.fault != nil {
			untold++
		} else {
			s.calls[i].now, s.calls[i].under, s.calls[i].passed = d.Past, s.bundle, passes(d.Past)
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

// A decision is that of a call under some draft. With a fault, it is the call's earlier one.
type decision struct {
	gate.Past
	fault error
}

func (d *draft) decide(ctx context.Context, calls []*subject) []decision {
	decided := make([]decision, len(calls))
	var deciding errgroup.Group
	deciding.SetLimit(max(1, runtime.GOMAXPROCS(0)/2)) // a gate may be at work in this process
	for i, c := range calls {
		if decided[i] = (decision{c.now, c.untold}); c.under != d {
			deciding.Go(func() error {
				decided[i].Past, decided[i].fault = d.Rework(ctx, c.now)
				return nil
			})
		}
	}
	_ = deciding.Wait() // none fails
	return decided
}

// adopt makes d the study's bundle, and decides every call under it.
func (s *study) adopt(ctx context.Context, d *draft) {
	s.bundle = d
	for i, decided := range d.decide(ctx, s.calls) {
		s.calls[i].now, s.calls[i].under, s.calls[i].untold = decided.Past, d, decided.fault
	}
}

func stoppedOf(calls []*subject) []*subject {
	return slices.DeleteFunc(slices.Clone(calls), func(c *subject) bool { return passes(c.now) })
}

// among returns the calls that are also in others.
func among(calls, others []*subject) []*subject {
	return slices.DeleteFunc(slices.Clone(calls), func(c *subject) bool { return !slices.Contains(others, c) })
}

func count(calls []*subject) (n Count) {
	for _, c := range calls {
		n.add(c.Label)
	}
	return n
}
