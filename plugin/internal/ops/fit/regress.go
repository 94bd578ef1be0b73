package fit

import (
	"maps"
	"math"
	"slices"
)

// ruled is the fact that some rule stands against a call.
const ruled = "rule"

// A sample is one labelled call. Facts that speak against it are negative.
type sample struct {
	set         *Set
	reads, good bool
	// supports says that it is wrong only where each call needs evidence of its own.
	supports bool
	facts    map[string]float64
}

const (
	// ridge keeps a weight finite where its fact is only ever seen on one side.
	ridge  = 3e-4
	rounds = 200
)

// A regression fits a product of logistic factors, in which no weight but a bias is negative.
type regression struct {
	samples []sample
	// shares is how much each sample counts.
	shares  []float64
	factors []*factor
}

type factor struct {
	weights map[string]float64
	columns map[string][]float64
	// odds and p hold, for each sample, the log odds and the probability under the weights so far.
	odds, p []float64
}

// regress returns the weights of each factor of a model. The facts are fitted as if there were no
// rules, so that they can stand in for a rule that misses. The weight of a rule is fitted last.
func regress(samples []sample, m model, without string) Weights {
	r, weights := regression{samples: samples, shares: shares(samples, m.goodOdds)}, Weights{}
	for _, name := range slices.Sorted(maps.Keys(m.factors)) {
		f := &factor{
			weights: map[string]float64{}, columns: map[string][]float64{"bias": slices.Repeat([]float64{1}, len(samples))},
			odds: make([]float64, len(samples)), p: slices.Repeat([]float64{0.5}, len(samples)),
		}
		for _, fact := range m.factors[name] {
			for i := 0; i < len(samples) && fact != without; i++ {
				f.columns[fact] = append(f.columns[fact], samples[i].facts[fact])
			}
		}
		r.factors, weights[name] = append(r.factors, f), f.weights
	}
	for _, last := range []bool{false, true} {
		for range rounds {
			for _, f := range r.factors {
				for _, fact := range slices.Sorted(maps.Keys(f.columns)) {
					if (fact == ruled) == last {
						r.improve(f, fact)
					}
				}
			}
		}
	}
	for _, f := range r.factors {
		for fact, w := range f.weights {
			f.weights[fact] = math.Round(w*100) / 100
		}
	}
	return weights
}

// shares makes each source count the same, and all good calls goodOdds times as much as all bad ones.
func shares(samples []sample, goodOdds float64) []float64 {
	type class struct {
		source string
		good   bool
	}
	sizes, sources := map[class]float64{}, map[bool]float64{}
	for _, s := range samples {
		if sizes[class{s.set.Source, s.good}]++; sizes[class{s.set.Source, s.good}] == 1 {
			sources[s.good]++
		}
	}
	side, all := map[bool]float64{true: goodOdds / (goodOdds + 1), false: 1 / (goodOdds + 1)}, make([]float64, len(samples))
	for i, s := range samples {
		all[i] = side[s.good] / sources[s.good] / max(sizes[class{s.set.Source, s.good}], 100) // a handful of calls is no source
	}
	return all
}

// improve moves one weight by a step of Newton's method. A bad call is blamed
// on a factor only as far as the other factors do not explain it.
func (r *regression) improve(f *factor, fact string) {
	slope, curve := ridge*f.weights[fact], ridge
	for i, x := range f.columns[fact] {
		if x == 0 {
			continue
		}
		p, target := f.p[i], 1.0
		if !r.samples[i].good {
			whole := 1.0
			for _, each := range r.factors {
				whole *= each.p[i]
			}
			target = (p - whole) / (1 - whole)
		}
		slope, curve = slope+r.shares[i]*(p-target)*x, curve+r.shares[i]*p*(1-p)*x*x
	}
	step := max(-1, min(1, -slope/curve))
	if fact != "bias" {
		step = max(step, -f.weights[fact])
	}
	f.weights[fact] += step
	for i, x := range f.columns[fact] {
		if x*step != 0 {
			f.odds[i] += step * x
			f.p[i] = 1 / (1 + math.Exp(-min(f.odds[i], 30)))
		}
	}
}
