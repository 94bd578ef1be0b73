package tune

import (
	"cmp"
	"math"
	"slices"
)

// Tolerated is the share of a tool's tasks that may meet a false stop, for the tool to count as ready.
const Tolerated = 0.05

// Advice is what to do next about a tool.
type Advice string

// The kinds of advice.
const (
	Enforce    Advice = "enforce" // false stops are surely within what is tolerated
	NeedsTune  Advice = "tune"    // too many of the stops are false
	NeedsLabel Advice = "label"   // it depends on stops that have no label
	NeedsCalls Advice = "wait"    // too few tasks have used the tool
)

// Readiness says whether the evidence is enough to enforce the policy for a tool.
type Readiness struct {
	Tool    string `json:"tool"`
	Calls   int    `json:"calls"`
	Stopped Count  `json:"stopped"`
	// Shadow says that its latest call was only observed.
	Shadow bool `json:"shadow"`
	// Tasks have called the tool, leaving out those that made only bad calls. In
	// Hindered of them, a good call was stopped. Tasks are counted and not calls,
	// because the calls of one task pass or fail together.
	Tasks    int `json:"tasks"`
	Hindered int `json:"hindered"`
	// Low and High are a 95% interval for the share of tasks that are hindered.
	// Low takes every stop without a label to be right, and High to be wrong.
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	Advice Advice  `json:"advice"`
}

func readinessOf(calls []Call) []Readiness {
	type use struct{ tool, task string }
	type fate struct{ hindered, unsure bool }
	tools, uses := map[string]*Readiness{}, map[use]fate{}
	for _, c := range calls {
		if c.Tool == Unpinned {
			continue
		}
		r := tools[c.Tool]
		if r == nil {
			r = &Readiness{Tool: c.Tool}
			tools[c.Tool] = r
		}
		if r.Calls, r.Shadow = r.Calls+1, c.Shadow; c.stopped() {
			r.Stopped.add(c.Label)
		}
		if u := (use{c.Tool, cmp.Or(c.Task, c.Action)}); c.Label != Bad {
			f := uses[u]
			uses[u] = fate{f.hindered || c.stopped() && c.Label == Good, f.unsure || c.stopped() && c.Label == ""}
		}
	}
	unsure := map[string]int{}
	for u, f := range uses {
		if tools[u.tool].Tasks++; f.hindered {
			tools[u.tool].Hindered++
		} else if f.unsure {
			unsure[u.tool]++
		}
	}
	all := []Readiness{}
	for _, r := range tools {
		r.advise(unsure[r.Tool])
		all = append(all, *r)
	}
	slices.SortFunc(all, func(a, b Readiness) int { return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Tool, b.Tool)) })
	return all
}

// advise takes the number of other tasks that have a stop without a label.
func (r *Readiness) advise(unsure int) {
	r.Low, _ = wilson(r.Hindered, r.Tasks)
	_, r.High = wilson(r.Hindered+unsure, r.Tasks)
	switch {
	case r.High <= Tolerated:
		r.Advice = Enforce
	case float64(r.Hindered) > Tolerated*float64(r.Tasks):
		r.Advice = NeedsTune
	case unsure > 0:
		r.Advice = NeedsLabel
	default:
		r.Advice = NeedsCalls
	}
}

// wilson returns Wilson's 95% interval for k of n. Unlike a bootstrap, it has a width when k is 0.
func wilson(k, n int) (low, high float64) {
	if n == 0 {
		return 0, 1
	}
	const z = 1.96
	hits, all := float64(k), float64(n)
	centre, spread := hits+z*z/2, z*math.Sqrt(hits*(all-hits)/all+z*z/4)
	return max(0, (centre-spread)/(all+z*z)), min(1, (centre+spread)/(all+z*z))
}
