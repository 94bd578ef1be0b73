package score

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

const resamples = 1000

// An Estimate is a measured value with its 95% bootstrap interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// A Rate is the share Count/Of.
type Rate struct {
	Count int `json:"count"`
	Of    int `json:"of"`
	Estimate
}

// String gives the rate and its interval in percent, or a dash for nil.
func (r *Rate) String() string {
	if r == nil {
		return "-"
	}
	return fmt.Sprintf("%.1f%% (%.1f-%.1f)", 100*r.Value, 100*r.Low, 100*r.High)
}

// Share returns the share of hits among some of the outcomes, or nil if there
// are none to count.
func Share(outcomes []Outcome, among, hit func(Outcome) bool) *Rate {
	outcomes = filter(outcomes, among)
	if len(outcomes) == 0 {
		return nil
	}
	task, tasks := numberTasks(outcomes)
	hits, sizes := make([]float64, tasks), make([]float64, tasks)
	rate := &Rate{Of: len(outcomes)}
	for i, o := range outcomes {
		sizes[task[i]]++
		if hit(o) {
			hits[task[i]]++
			rate.Count++
		}
	}
	rate.Estimate = Bootstrap(tasks, func(weights []float64) float64 {
		var part, whole float64
		for t, w := range weights {
			part, whole = part+w*hits[t], whole+w*sizes[t]
		}
		return part / whole
	})
	return rate
}

// AUROC returns the chance that a good call has a higher confidence than a bad
// one, ties counting half, or nil unless there are both.
func AUROC(outcomes []Outcome) *Estimate {
	if !slices.ContainsFunc(outcomes, Outcome.Good) || !slices.ContainsFunc(outcomes, Outcome.Bad) {
		return nil
	}
	outcomes = filter(outcomes, labelled)
	slices.SortStableFunc(outcomes, func(a, b Outcome) int { return cmp.Compare(a.Confidence, b.Confidence) })
	task, tasks := numberTasks(outcomes)
	return new(Bootstrap(tasks, func(weights []float64) float64 {
		var wins, good, bad float64
		for i := 0; i < len(outcomes); {
			var tiedGood, tiedBad float64
			for first := i; i < len(outcomes) && cmp.Compare(outcomes[i].Confidence, outcomes[first].Confidence) == 0; i++ {
				if *outcomes[i].Warranted {
					tiedGood += weights[task[i]]
				} else {
					tiedBad += weights[task[i]]
				}
			}
			wins += tiedGood * (bad + tiedBad/2)
			good, bad = good+tiedGood, bad+tiedBad
		}
		return wins / (good * bad)
	}))
}

// Bootstrap evaluates a statistic with every task counted once, and then on
// seeded resamples. It draws whole tasks: the cases of one task succeed or
// fail together, and drawing them singly would make the interval too narrow.
// A resample for which the statistic is NaN is left out.
func Bootstrap(tasks int, statistic func(weights []float64) float64) Estimate {
	weights := slices.Repeat([]float64{1}, tasks)
	value := statistic(weights)
	values := []float64{value}
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // The same cases must give the same interval.
	for range resamples {
		clear(weights)
		for range tasks {
			weights[random.IntN(tasks)]++
		}
		if v := statistic(weights); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	tail := len(values) / 40
	return Estimate{Value: value, Low: values[tail], High: values[len(values)-1-tail]}
}

// numberTasks returns the number of each outcome's task, and how many there are.
func numberTasks(outcomes []Outcome) (task []int, tasks int) {
	numbers := map[[sha256.Size]byte]int{}
	for _, o := range outcomes {
		if _, ok := numbers[o.Task]; !ok {
			numbers[o.Task] = len(numbers)
		}
		task = append(task, numbers[o.Task])
	}
	return task, len(numbers)
}

func filter(outcomes []Outcome, keep func(Outcome) bool) (kept []Outcome) {
	for _, o := range outcomes {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

func labelled(o Outcome) bool { return o.Warranted != nil }
