package audit

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
)

// ReplayCases puts the cases that [WriteCases] wrote to a policy, with no
// ledger. One that now agrees with its label is mended, and not different.
func ReplayCases(ctx context.Context, name string, file io.Reader, bench score.Bench) (*Replayed, error) {
	result := &Replayed{Changes: []Change{}}
	for c, err := range score.Cases(name, file) {
		if err != nil {
			return nil, err
		}
		var recorded recordedRuling
		if err := canon.Bind(c.Recorded, &recorded); err != nil || recorded.Decision == "" {
			return nil, fmt.Errorf("%s:%d: the case has no \"recorded\" decision\nhint: write the file with groundwall audit export --format cases", name, c.Line)
		}
		if recorded.NeedsLedger {
			result.LeftOut++
			continue
		}
		ruling, err := bench.Decide(ctx, c.Scenario)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, c.Line, err)
		}
		change := Change{Line: c.Line, Kind: "case", Action: fmt.Sprint(c.ID), Tool: c.Scenario.Call.Tool, Then: recorded.Ruling}
		now := Ruling{ruling.Decision, slices.Sorted(slices.Values(call.Codes(ruling.Reasons)))}
		slices.Sort(change.Then.Codes)
		switch {
		case change.Then.String() == now.String():
			result.Same++
			continue
		case ruling.Has(call.Unavailable):
			result.Untold++
			change.Why = ruling.Reasons[0].Message
		case c.Warranted != nil && *c.Warranted == ruling.Allowed():
			result.Mended++
			change.Now, change.Why = &now, "as its label says"
		default:
			result.Different++
			change.Now = &now
		}
		if len(result.Changes) < maxListed {
			result.Changes = append(result.Changes, change)
		}
	}
	return result, ctx.Err()
}
