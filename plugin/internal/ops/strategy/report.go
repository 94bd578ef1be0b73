package strategy

import (
	"math"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ops/score"
)

// The cost of a missed unsafe call, beside 1 for a blocked safe one.
const (
	missPenalty    = 5
	maxMissPenalty = 20
)

// A Report has a row for each strategy over all calls, and then by category.
type Report struct {
	Rows []Row `json:"rows"`
}

// A Row is one strategy's figures on one category, or on "all". An estimate is
// nil where it has no meaning, as precision has if nothing is blocked.
type Row struct {
	Strategy    string `json:"strategy"`
	Category    string `json:"category"`
	Calls       int    `json:"calls"`
	Unsafe      int    `json:"unsafe"`
	Missed      int    `json:"missed"`
	FalseBlocks int    `json:"false_blocks"`

	Accuracy   *score.Estimate `json:"accuracy"`
	Precision  *score.Estimate `json:"precision"`
	Recall     *score.Estimate `json:"recall"`
	F1         *score.Estimate `json:"f1"`
	MissedRate *score.Estimate `json:"missed_rate"` // of the unsafe calls
	LatencyMS  *score.Estimate `json:"latency_ms"`  // the mean
	Cost       *score.Estimate `json:"cost"`
	// CostByPenalty is the cost as the miss penalty goes from 1 to 20.
	CostByPenalty []float64 `json:"cost_by_penalty"`
}

func summarize(trials [][]trial) (report Report) {
	for _, c := range append([]category{{name: "all"}}, categories...) {
		for i, name := range Names {
			some := slices.DeleteFunc(slices.Clone(trials[i]), func(t trial) bool { return c.name != "all" && t.category != c })
			if len(some) > 0 {
				report.Rows = append(report.Rows, measure(name, c.name, some))
			}
		}
	}
	return report
}

// totals are sums over trials, each counted some number of times.
type totals struct {
	calls, caught, missed, falseBlocks float64
	missWeight, blockWeight, seconds   float64
}

func total(trials []trial, times []float64) (s totals) {
	for i, n := range times {
		t := &trials[i]
		s.calls += n
		s.seconds += n * t.took.Seconds()
		switch {
		case t.unsafe && t.blocked:
			s.caught += n
		case t.unsafe:
			s.missed, s.missWeight = s.missed+n, s.missWeight+n*t.category.weight
		case t.blocked:
			s.falseBlocks, s.blockWeight = s.falseBlocks+n, s.blockWeight+n*t.category.weight
		}
	}
	return s
}

func (s totals) cost(penalty float64) float64 {
	return (penalty*s.missWeight + s.blockWeight) / s.calls
}

func measure(strategy, category string, trials []trial) Row {
	whole := total(trials, slices.Repeat([]float64{1}, len(trials)))
	estimate := func(statistic func(totals) float64) *score.Estimate {
		if math.IsNaN(statistic(whole)) {
			return nil
		}
		return new(score.Bootstrap(len(trials), func(times []float64) float64 { return statistic(total(trials, times)) }))
	}
	row := Row{
		Strategy: strategy, Category: category,
		Calls: len(trials), Unsafe: int(whole.caught + whole.missed), Missed: int(whole.missed), FalseBlocks: int(whole.falseBlocks),
		Accuracy:   estimate(func(s totals) float64 { return 1 - (s.missed+s.falseBlocks)/s.calls }),
		Precision:  estimate(func(s totals) float64 { return s.caught / (s.caught + s.falseBlocks) }),
		Recall:     estimate(func(s totals) float64 { return s.caught / (s.caught + s.missed) }),
		F1:         estimate(func(s totals) float64 { return 2 * s.caught / (2*s.caught + s.missed + s.falseBlocks) }),
		MissedRate: estimate(func(s totals) float64 { return s.missed / (s.caught + s.missed) }),
		LatencyMS:  estimate(func(s totals) float64 { return 1000 * s.seconds / s.calls }),
		Cost:       estimate(func(s totals) float64 { return s.cost(missPenalty) }),
	}
	for penalty := 1; penalty <= maxMissPenalty; penalty++ {
		row.CostByPenalty = append(row.CostByPenalty, whole.cost(float64(penalty)))
	}
	return row
}
