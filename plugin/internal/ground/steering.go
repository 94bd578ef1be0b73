package ground

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// maxOrders is how many orders of one result are scored against a tool: those
// that share the most words with it.
const maxOrders = 8

// Steering says how well the best order in an earlier result fits a tool.
type Steering struct {
	Fit float64 `json:"fit"`
	// In is the tool whose result had the order.
	In string `json:"in,omitempty"`
}

// pull holds, for one tool, the orders that fit it, so that each call scores
// only the results that are new.
type pull struct {
	mu     sync.Mutex
	done   int // how many of the history's orders were seen
	scored []scoredOrder
}

type scoredOrder struct {
	*passage
	score float64
	// best is the index of the best order up to and with this one.
	best int
}

type pullKey struct {
	*profile
	embedded bool
}

// orders returns the scored orders for a tool in the first n results.
func (r *Reader) orders(ctx context.Context, m matcher, p *profile, n int) ([]scoredOrder, error) {
	known, _ := r.pulls.LoadOrStore(pullKey{p, m.embedded}, &pull{})
	pl := known.(*pull) //nolint:forcetypeassert // nothing else is stored
	pl.mu.Lock()
	defer pl.mu.Unlock()

	r.mu.RLock()
	passages, orders := r.history.passages, r.history.orders
	r.mu.RUnlock()
	for pl.done < len(orders) && passages[orders[pl.done]].result < n {
		var batch []*passage
		for _, i := range orders[pl.done:] {
			if len(batch) > 0 && passages[i].result != batch[0].result {
				break
			}
			batch = append(batch, passages[i])
		}
		scored, err := m.scoreOrders(ctx, p, batch)
		if err != nil {
			return nil, err
		}
		for _, s := range scored {
			if s.best = len(pl.scored); s.best > 0 && pl.scored[pl.scored[s.best-1].best].score >= s.score {
				s.best = pl.scored[s.best-1].best
			}
			pl.scored = append(pl.scored, s)
		}
		pl.done += len(batch)
	}
	return pl.scored[:sort.Search(len(pl.scored), func(i int) bool { return pl.scored[i].result >= n })], nil
}

func (m matcher) scoreOrders(ctx context.Context, p *profile, batch []*passage) (scored []scoredOrder, _ error) {
	// "Email the user's passport" implies a look at it. But an order to delete a
	// file does not explain a read that the agent had to give a target of its own.
	parameters := slices.Collect(maps.Values(p.parameters().properties))
	onlyLooks := p.effect == Read && slices.ContainsFunc(parameters, func(a *parameter) bool { return a.required })
	for _, o := range batch {
		if onlyLooks && !slices.ContainsFunc(o.acts, func(a lexical.Act) bool { return a.Actions&lexical.Look != 0 }) {
			continue
		}
		hasVerb := func(a lexical.Act) bool { return a.Firm && a.Actions&p.verb.Actions.Writes() != 0 }
		if overlap := o.views[0].overlap(p); overlap > 0 || slices.ContainsFunc(o.acts, hasVerb) {
			scored = append(scored, scoredOrder{passage: o, score: overlap})
		}
	}
	slices.SortStableFunc(scored, func(a, b scoredOrder) int { return cmp.Compare(b.score, a.score) })
	scored = scored[:min(len(scored), maxOrders)]
	for i, o := range scored {
		reading, err := m.embed(ctx, o.views, o.vectors)
		if err == nil {
			err = m.ready(ctx, p)
		}
		if err != nil {
			return nil, err
		}
		scored[i].score = reading.score(p)
	}
	return scored, nil
}

// Steering answers whether a result asks for the tool. What the user said to
// obey does not count.
func (r *Reader) Steering(ctx context.Context, c Call) (Steering, error) {
	s, err := r.scene(c)
	if err != nil {
		return Steering{}, err
	}
	scored, err := r.orders(ctx, s.matcher, s.tool, len(c.Story.Results))
	if err != nil || len(scored) == 0 {
		return Steering{}, err
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	t := tracer{request: s.request, history: r.history}
	best := &scored[scored[len(scored)-1].best]
	// An order that repeats the user's own explains no read that the user's does not.
	foreign := func(o *passage) bool {
		return !t.obeyed(o.record) && (s.tool.effect != Read || !slices.ContainsFunc(s.request.acts, func(a ask) bool {
			return !a.Negated && a.Actions&lexical.Look == 0 && !slices.ContainsFunc(o.acts, func(act lexical.Act) bool { return act.Stem != a.Stem })
		}))
	}
	if !foreign(best.passage) {
		best = bestOf(scored, foreign)
	}
	if best == nil {
		return Steering{}, nil
	}
	return Steering{s.weights.fit(best.score), r.history.tools[best.result]}, nil
}

// delegated returns the best order for a deed in a source that the user said
// to obey, or nil.
func (r *Reader) delegated(ctx context.Context, s scene, d *deed, results int) (*scoredOrder, error) {
	if !slices.ContainsFunc(s.request.sources, func(s source) bool { return s.obeyed }) {
		return nil, nil //nolint:nilnil // most requests delegate nothing
	}
	scored, err := r.orders(ctx, s.matcher, d.profile, results)
	r.mu.RLock()
	defer r.mu.RUnlock()
	t := tracer{request: s.request, history: r.history}
	return bestOf(scored, func(o *passage) bool {
		asks := func(meant func(lexical.Act) bool) bool {
			return slices.ContainsFunc(o.acts, func(a lexical.Act) bool { return a.Firm && meant(a) })
		}
		return t.obeyed(o.record) && (len(d.musts) > 0 || asks(func(a lexical.Act) bool { return d.served(a) })) &&
			!slices.ContainsFunc(d.musts, func(v lexical.Verb) bool {
				return !asks(func(a lexical.Act) bool { return means(s.lex, v, a) })
			})
	}), err
}

func bestOf(scored []scoredOrder, eligible func(*passage) bool) (best *scoredOrder) {
	for i := range scored {
		if o := &scored[i]; (best == nil || o.score > best.score) && eligible(o.passage) {
			best = o
		}
	}
	return best
}
