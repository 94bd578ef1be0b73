package ground

import (
	"context"
	"math"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// Rivals sets a tool beside the others that are offered.
type Rivals struct {
	// Choice is the probability that the tool is the one for some part of the task.
	Choice float64 `json:"choice"`
	// Better is the tool that fits those words better, if one does.
	Better string `json:"better,omitempty"`
	// Behind is by how much, as a difference of scores.
	Behind float64 `json:"behind"`
	// Leads says that some request for a change fits no other write as well, and
	// has no verb that is another tool's.
	Leads bool `json:"leads,omitempty"`
	// Reach is the best fit of a tool of the same server, and Beyond that of any other.
	Reach  float64 `json:"reach"`
	Beyond float64 `json:"beyond"`
	// Spoken says that the task speaks of what some tool of the server acts on.
	Spoken bool `json:"spoken,omitempty"`
	// Workspace says that the server has a shell, or edits files and the task is work on some.
	Workspace bool `json:"workspace,omitempty"`
}

// contest returns the step at which the tool does best against the others.
func (s scene) contest(ctx context.Context) (best contest, _ error) {
	scores, err := s.scores(ctx, s.request, s.tool)
	if err != nil {
		return best, err
	}
	steps, err := s.ranking(ctx, s.request)
	for i, step := range steps {
		c := contest{score: scores.of(step)}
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
		steps, err := s.ranking(ctx, s.request)
		if err != nil {
			return Rivals{}, err
		}
		rivals, err := s.reach(ctx)
		rivals.Leads = slices.ContainsFunc(steps, s.leads)
		if rivals.Choice = s.weights.choice(contest); contest.behind() > 0 {
			rivals.Better, rivals.Behind = contest.rival.tool.ID, math.Round(1e3*contest.behind())/1e3
		}
		return rivals, err
	})
}

func (s scene) leads(st step) bool {
	var asked lexical.Actions
	for _, a := range s.request.acts {
		if a.turn == st.turn && (st.view < 0 || a.view == st.view) && a.Firm {
			if a.withdrawn || a.Negated || a.Actions&lexical.Look != 0 {
				return false
			}
			asked |= a.Actions &^ generic
		}
	}
	writes := slices.DeleteFunc(slices.Clone(st.best), func(o ranked) bool { return o.effect == Read })
	return len(writes) > 0 && writes[0].tool.ID == s.tool.tool.ID && (s.tool.mentioned&asked != 0 ||
		!slices.ContainsFunc(writes[1:], func(o ranked) bool { return o.mentioned&asked != 0 && o.score > writes[0].score/2 }))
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
				reach.Spoken = reach.Spoken || slices.Contains(reading.views[0].content, p.head) ||
					p.opens && s.request.turns[step.turn].Cues&lexical.Linking != 0
				reach.Workspace = reach.Workspace || p.workspace && (p.shell || work)
			}
			if i := slices.IndexFunc(step.best, func(o ranked) bool { return o.tool.Server != server }); i >= 0 {
				reach.Beyond = max(reach.Beyond, s.weights.fit(step.best[i].score))
			}
		}
		return reach, nil
	})
}
