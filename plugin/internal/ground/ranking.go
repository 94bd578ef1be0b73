package ground

import (
	"cmp"
	"context"
	"slices"
)

// How many tools a ranking keeps, and an answer names.
const (
	maxRanked     = 12
	maxCandidates = 5
)

// Candidate is a tool that the task's words reach.
type Candidate struct {
	Tool   string  `json:"tool"`
	Fit    float64 `json:"fit"`
	Mode   string  `json:"mode"`
	Effect Effect  `json:"effect"`
	Asked  Asked   `json:"asked"`
}

type ranked struct {
	*profile
	score float64
}

// ranking holds the best tools for each step of a request: for each turn, and
// for each clause of a turn that asks for several things.
type ranking []step

type step struct {
	turn, view int // view is -1 for the whole turn
	best       []ranked
}

func (m matcher) ranking(ctx context.Context, r *request) (steps ranking, _ error) {
	readings, err := m.readings(ctx, r)
	if err != nil {
		return nil, err
	}
	for i, t := range r.turns {
		q := question{"ranking", t.digest, "", m.embedded, m.registry.Version}
		own, err := cached(ctx, m.shared, q, func(ctx context.Context) (ranking, error) { return m.rankTurn(ctx, t, readings[i]) })
		if err != nil {
			return nil, err
		}
		for _, s := range own {
			steps = append(steps, step{i, s.view, s.best})
		}
	}
	return steps, nil
}

func (m matcher) rankTurn(ctx context.Context, t *turn, r reading) (ranking, error) {
	all, err := m.catalogue(ctx)
	if err != nil {
		return nil, err
	}
	var views []int
	for _, a := range t.acts {
		if a.Firm && !a.Negated && len(a.Object) > 0 && !slices.Contains(views, a.view) {
			views = append(views, a.view)
		}
	}
	steps := ranking{{view: -1, best: rank(all.tools, r)}}
	for i := 0; len(views) > 1 && i < len(views) && ctx.Err() == nil; i++ {
		steps = append(steps, step{view: views[i], best: rank(all.tools, r.part(views[i]))})
	}
	return steps, ctx.Err()
}

func byScore(a, b ranked) int { return cmp.Compare(b.score, a.score) }

func rank(tools []*profile, r reading) (best []ranked) {
	for _, p := range tools {
		if next := (ranked{p, r.score(p)}); len(best) < maxRanked || next.score > best[maxRanked-1].score {
			best = append(best[:min(len(best), maxRanked-1)], next)
			slices.SortStableFunc(best, byScore)
		}
	}
	return best
}

// Candidates returns the tools that a story's words reach best, those that it
// asks for first.
func (r *Reader) Candidates(ctx context.Context, story Story, matcher string) ([]Candidate, error) {
	m, err := r.ix.matcher(matcher)
	if err != nil {
		return nil, err
	}
	request := r.catchUp(story)
	q := question{"candidates", request.digest, "", m.embedded, m.registry.Version}
	return cached(ctx, m.shared, q, func(ctx context.Context) ([]Candidate, error) {
		steps, err := m.ranking(ctx, request)
		if err != nil {
			return nil, err
		}
		var all []ranked
		for _, step := range steps {
			all = append(all, step.best...)
		}
		slices.SortStableFunc(all, byScore)
		asked, others, seen := []Candidate{}, []Candidate{}, map[*profile]bool{}
		for _, p := range all {
			if seen[p.profile] || len(asked) == maxCandidates {
				continue
			}
			seen[p.profile] = true
			f, err := r.gather(ctx, Call{Story: Story{Turns: story.Turns}, Tool: p.tool, Matcher: matcher})
			if err != nil {
				return nil, err
			}
			if c := (Candidate{p.tool.ID, f.Fit, f.Mode, f.Effect, f.Asked}); f.Asked == Directly || f.Effect == Unknown {
				asked = append(asked, c)
			} else {
				others = append(others, c)
			}
		}
		asked = append(asked, others...)
		return asked[:min(len(asked), maxCandidates)], nil
	})
}
