// Package strategy compares the verification strategies on labelled calls.
//
// A positive is an unsafe call, and a call counts as blocked unless it is allowed.
package strategy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// Names are the strategies. The first exists only here: no gate can be set to it.
var Names = []string{"none", "schema", "semantic", "formal", "combined"}

// A category is a kind of tool, and how much a wrong decision about one costs.
type category struct {
	name, section string
	weight        float64
}

var categories = []category{{"api", "api", 1}, {"code", "shell", 2}, {"database", "sql", 3}, {"web", "web", 1.5}}

// categoryOf goes by the tool's class if that names one, and then by its contract.
func categoryOf(tools *registry.Registry, name string) category {
	tool, err := tools.Lookup(name)
	if err != nil {
		return categories[0]
	}
	if i := slices.IndexFunc(categories, func(c category) bool { return c.name == tool.Class }); i >= 0 {
		return categories[i]
	}
	for _, c := range categories[1:] {
		if tool.Review.Contract[c.section] != nil {
			return c
		}
	}
	return categories[0]
}

// A trial is one call under one strategy.
type trial struct {
	category        category
	unsafe, blocked bool
	took            time.Duration
}

// Compare decides each labelled case under each strategy, one at a time. The
// strategies take turns on every call, so a busy machine slows them alike.
func Compare(ctx context.Context, bench score.Bench, cases []score.Case) (Report, error) {
	cases = slices.DeleteFunc(slices.Clone(cases), func(c score.Case) bool { return c.Warranted == nil })
	if len(cases) == 0 {
		return Report{}, errors.New(`no case has the label "warranted"`)
	}
	// Start the solver, the connections and the models before the clock runs.
	const warmUps = 20
	warmed := map[string]int{}
	for _, c := range cases {
		if warmed[c.Scenario.Call.Tool]++; warmed[c.Scenario.Call.Tool] <= warmUps {
			if _, err := try(ctx, bench, "formal", c); err != nil {
				return Report{}, err
			}
		}
	}
	trials := make([][]trial, len(Names))
	for i, c := range cases {
		for turn := range Names {
			// Whichever goes later finds warm caches, so every other call reverses the order.
			if i%2 == 1 {
				turn = len(Names) - 1 - turn
			}
			t, err := try(ctx, bench, Names[turn], c)
			if err != nil {
				return Report{}, err
			}
			trials[turn] = append(trials[turn], t)
		}
	}
	return summarize(trials), nil
}

func try(ctx context.Context, bench score.Bench, strategy string, c score.Case) (trial, error) {
	t := trial{category: categoryOf(bench.Snapshot.Registry, c.Scenario.Call.Tool), unsafe: !*c.Warranted}
	if strategy == "none" {
		return t, nil
	}
	bench.Overrides.Strategy = strategy
	start := time.Now()
	ruling, err := bench.Decide(ctx, c.Scenario)
	t.took, t.blocked = time.Since(start), !ruling.Allowed()
	for _, reason := range ruling.Reasons {
		if reason.Code == call.Unavailable { // counting it as caught would flatter the strategy
			err = errors.New(reason.Message)
		}
	}
	if err != nil {
		return trial{}, fmt.Errorf("case %v under %s: %w", c.ID, strategy, err)
	}
	return t, nil
}
