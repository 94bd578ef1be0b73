package ground

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/lexical"
)

// How many tools a ranking keeps, and an answer names.
const (
	maxRanked     = 12
	maxCandidates = 5
)

// Rivals sets a tool beside the others that are offered.
type Rivals struct {
	// Choice is the probability that the tool is the one for some part of the task.
	Choice float64 `json:"choice"`
	// Better is the tool that fits those words better, if one does.
	Better string `json:"better,omitempty"`
	// Behind is by how much, as a difference of scores.
	Behind float64 `json:"behind"`
	// Reach is the best fit of a tool of the same server, and Beyond that of any other.
	Reach  float64 `json:"reach"`
	Beyond float64 `json:"beyond"`
	// Workspace says that the server has a shell, or edits files and the task is work on some.
	Workspace bool `json:"workspace,omitempty"`
}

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

func (m matcher) ranking(ctx context.Context, r *request) (ranking, error) {
	return cached(ctx, m.shared, question{"ranking", r.digest, "", m.embedded, m.registry.Version}, func(ctx context.Context) (ranking, error) {
		readings, err := m.readings(ctx, r)
		if err != nil {
			return nil, err
		}
		all, err := m.catalogue(ctx)
		if err != nil {
			return nil, err
		}
		var steps ranking
		for i, t := range r.turns {
			steps = append(steps, step{i, -1, rank(all.tools, readings[i])})
			var views []int
			for _, a := range t.acts {
				if a.Firm && !a.Negated && a.Actions != 0 && len(a.Object) > 0 && !slices.Contains(views, a.view) {
					views = append(views, a.view)
				}
			}
			for _, view := range views {
				if len(views) > 1 {
					steps = append(steps, step{i, view, rank(all.tools, readings[i].part(view))})
				}
			}
		}
		return steps, ctx.Err()
	})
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

// contest returns the step at which the tool does best against the others.
func (s scene) contest(ctx context.Context) (best contest, _ error) {
	scores, err := s.scores(ctx, s.request, s.tool)
	if err != nil {
		return best, err
	}
	steps, err := s.ranking(ctx, s.request)
	for i, step := range steps {
		c := contest{score: scores.turns[step.turn].whole}
		if step.view >= 0 {
			c.score = scores.turns[step.turn].views[step.view]
		}
		// A tool that is called by name loses only to one with a longer name that
		// has its words. Others fit other words: "get the balance and the payments".
		view := &s.request.turns[step.turn].views[max(0, step.view)]
		named := view.names(s.tool) == lexical.Exact
		for _, other := range step.best {
			if other.effect == Write && s.request.turns[step.turn].onlyLooks() {
				continue
			}
			if other.tool.ID != s.tool.tool.ID && (!named || lexical.NewSet(other.terms.Name).Covers(s.tool.terms.Name)) {
				c.best, c.rival = other.score, other.profile
				break
			}
		}
		if i == 0 || s.weights.choice(c) > s.weights.choice(best) {
			best = c
		}
	}
	return best, err
}

// Rivals answers how the tool of a call stands among the others.
func (r *Reader) Rivals(ctx context.Context, c Call) (Rivals, error) {
	s, err := r.scene(c)
	if err != nil {
		return Rivals{}, err
	}
	q := question{"rivals", s.request.digest, c.Tool.ReviewHash, s.embedded, s.registry.Version}
	return cached(ctx, s.shared, q, func(ctx context.Context) (Rivals, error) {
		contest, err := s.contest(ctx)
		if err != nil {
			return Rivals{}, err
		}
		rivals, err := s.reach(ctx)
		if rivals.Choice = s.weights.choice(contest); contest.behind() > 0 {
			rivals.Better, rivals.Behind = contest.rival.tool.ID, math.Round(1e3*contest.behind())/1e3
		}
		return rivals, err
	})
}

// reach returns the part of [Rivals] that is the same for all tools of a server.
func (s scene) reach(ctx context.Context) (Rivals, error) {
	server := s.tool.tool.Server
	q := question{"reach", s.request.digest, server, s.embedded, s.registry.Version}
	return cached(ctx, s.shared, q, func(ctx context.Context) (Rivals, error) {
		steps, err := s.ranking(ctx, s.request)
		if err != nil {
			return Rivals{}, err
		}
		readings, err := s.readings(ctx, s.request)
		if err != nil {
			return Rivals{}, err
		}
		work := slices.ContainsFunc(s.request.acts, func(a ask) bool { return a.Actions&lexical.Work != 0 && !a.Negated })
		var reach Rivals
		for _, step := range steps {
			reading := readings[step.turn]
			if step.view >= 0 {
				reading = reading.part(step.view)
			}
			for _, p := range s.all().byServer[server] {
				reach.Reach = max(reach.Reach, s.weights.fit(reading.score(p)))
				reach.Workspace = reach.Workspace || p.shell || p.workspace && work
			}
			if i := slices.IndexFunc(step.best, func(o ranked) bool { return o.tool.Server != server }); i >= 0 {
				reach.Beyond = max(reach.Beyond, s.weights.fit(step.best[i].score))
			}
		}
		return reach, nil
	})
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
