package tune

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
)

// A trial is what some edits do to the calls of their tool.
type trial struct {
	*file
	edits []Edit
	// freed are the calls that they let through, and caught those that they newly stop.
	freed, caught []*subject
	// scores has those of the calls which nothing else then stops.
	scores map[*subject]float64
}

func (f *file) trial(edits ...Edit) *trial {
	return &trial{file: f, edits: edits, scores: map[*subject]float64{}}
}

// record notes a call's decision under the edits.
func (t *trial) record(c *subject, d decision) {
	switch was, is := passes(c.now), passes(d.Past); {
	case d.fault != nil:
		c.untried = d.fault
	case is && !was:
		t.freed, c.mendable = append(t.freed, c), true
	case was && !is:
		t.caught = append(t.caught, c)
	case slices.Equal(call.Rules(d.Reasons()), []string{"score"}):
		t.scores[c] = d.Outcome.Evidence.Confidence
	}
}

// worth is the wanted calls that it lets through, less a price for each bad one and
// the calls that it newly stops. A call that ran, and that nobody called bad, is taken to be good.
func (t *trial) worth(price int) int {
	return len(among(t.freed, t.wanted)) - price*count(t.freed).Bad - (len(t.caught) - count(t.caught).Bad)
}

func (t *trial) breadth() (sum int) {
	for _, e := range t.edits {
		sum += breadth[e.Kind]
	}
	return sum
}

func (t *trial) changesFacts() bool { return slices.ContainsFunc(t.edits, Edit.changesFacts) }

func editsOf(trials []*trial) (edits []Edit) {
	for _, t := range trials {
		edits = append(edits, t.edits...)
	}
	return edits
}

// withThreshold returns a new trial that adds the threshold which promises most, or nil if none helps.
func (t *trial) withThreshold(floor, price, spare int) *trial {
	best, most := 0, 0
	for _, step := range []int{5, 1} { // a round value, unless a finer one does better
		for h := 100; h >= floor; h -= step {
			var above []*subject
			for c, score := range t.scores {
				if score >= float64(h)/100 {
					above, c.mendable = append(above, c), true
				}
			}
			bad := count(above).Bad
			if worth := len(among(above, t.wanted)) - price*bad; worth > most && bad+count(t.freed).Bad <= spare {
				best, most = h, worth
			}
		}
	}
	if most == 0 {
		return nil
	}
	return t.trial(append(slices.Clone(t.edits), thresholdEdit(t.tool, best))...)
}

// lowestThreshold is the score, in hundredths, below which the gate does not even ask a person.
func (s *study) lowestThreshold() int {
	doubt, _ := strconv.ParseFloat(fmt.Sprint(datafile.At(s.bundle.Settings, "thresholds", "doubt")), 64)
	return max(1, int(math.Round(100*doubt)))
}

// run carries out trials. To compile a policy is slow, so each draft serves one trial of
// every tool. Those that leave the facts alone keep together, since they need no new analysis.
func (s *study) run(ctx context.Context, trials []*trial) error {
	for waiting := slices.Clone(trials); len(waiting) > 0; {
		var batch, rest []*trial
		for _, t := range waiting {
			if t.changesFacts() == waiting[0].changesFacts() && !slices.ContainsFunc(batch, func(o *trial) bool { return o.file == t.file }) {
				batch = append(batch, t)
			} else {
				rest = append(rest, t)
			}
		}
		if _, err := s.runTogether(ctx, batch); err != nil {
			return err
		}
		waiting = rest
	}
	return nil
}

// runTogether carries out trials of different tools under one draft, and returns it.
func (s *study) runTogether(ctx context.Context, trials []*trial) (*draft, error) {
	d, err := s.draft(ctx, edited(s.bundle.source, editsOf(trials)))
	if err != nil {
		return nil, err
	}
	for _, t := range trials {
		t.decide(ctx, d, t.wanted)
		if len(t.freed)+len(t.scores) > 0 {
			t.decide(ctx, d, slices.DeleteFunc(slices.Clone(t.calls), func(c *subject) bool { return slices.Contains(t.wanted, c) }))
		}
	}
	return d, ctx.Err()
}

func (t *trial) decide(ctx context.Context, d *draft, calls []*subject) {
	for i, decided := range d.decide(ctx, calls) {
		t.record(calls[i], decided)
	}
}
