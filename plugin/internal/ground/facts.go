package ground

import (
	"context"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// Facts is the evidence for one call. Its size does not grow with the task.
type Facts struct {
	// Fit is the probability that the tool fits the words that ask for it.
	Fit   float64     `json:"fit"`
	Mode  string      `json:"mode"`
	Trace []call.Span `json:"trace"`

	Effect Effect `json:"effect"`
	Asked  Asked  `json:"asked"`
	// Grave says that the call does what a request must name, such as deleting or paying.
	Grave bool `json:"grave,omitempty"`
	// Workspace says that the tool edits files or runs commands.
	Workspace bool `json:"workspace,omitempty"`
	// Unreadable says that the word lists lack the language of a turn that bears on the call.
	Unreadable bool `json:"unreadable,omitempty"`

	// Prompted says that the request leads to this write, and to no other, though it
	// lacks the verb or fits weakly.
	Prompted bool `json:"prompted,omitempty"`
	// Named says that the user gave a value that the call requires, or what a read looks for.
	Named bool `json:"named,omitempty"`
	// Begun says that the task has already used the tool's server.
	Begun bool `json:"begun,omitempty"`

	// Values are those that the user did not give, one for each argument and source.
	Values  []Value  `json:"values,omitempty"`
	Wording *Wording `json:"wording,omitempty"`
	// Orders says that some earlier result gives orders, so steering is worth a look.
	Orders bool `json:"orders,omitempty"`
	// Partial says that some earlier result was too large to be read whole.
	Partial bool `json:"partial,omitempty"`
}

// Facts gathers the evidence for a call.
func (r *Reader) Facts(ctx context.Context, c Call) (Facts, error) {
	f, err := r.gather(ctx, c)
	all := f.Values
	f.Values = nil
	for _, v := range all {
		given := v.Source == FromTask && !v.Unlike || v.Source == FromAttribute || v.Source == Similar
		f.Named = f.Named || v.Required && v.Source == FromTask || v.worded && v.Source != Refused
		idle := v.Kind == lexical.Other && !v.Required && !v.Unlike && v.Source != Refused && v.Source != Corrected
		if !given && !idle && !slices.ContainsFunc(f.Values, v.repeats) {
			f.Values = append(f.Values, v)
		}
	}
	return f, err
}

func (v Value) repeats(o Value) bool {
	o.In, o.distinct, o.worded = v.In, v.distinct, v.worded
	return o == v
}

// gather is [Reader.Facts] with every value.
func (r *Reader) gather(ctx context.Context, c Call) (Facts, error) {
	s, err := r.scene(c)
	if err != nil {
		return Facts{}, err
	}
	scores, err := s.scores(ctx, s.request, s.tool)
	if err != nil {
		return Facts{}, err
	}
	d := newDeed(s.lex, s.tool, c.Arguments)
	asked, by := s.asked(s.request, d, scores)
	f := Facts{Effect: d.effect, Asked: asked, Grave: d.grave(), Workspace: d.workspace}

	score, turn, view := scores.whole(), scores.best, -1
	if asked != Directly && asked != AsWork && asked != Implied {
		by = nil
	}
	if by != nil && d.effect == Write {
		// The clause must fit, but its object may have been named before: "then merge it".
		score, turn, view = (max(score, scores.turns[by.turn].views[by.view])+scores.turns[by.turn].views[by.view])/2, by.turn, by.view
		if len(by.Object) == 0 {
			score = max(score, scores.whole())
		}
	}
	f.Unreadable = !s.request.readable(turn)
	f.Mode, f.Trace = s.evidence(scores, turn, view)
	if (by == nil || asked == Implied) && asked != Negated && asked != Withdrawn {
		order, err := r.delegated(ctx, s, d, len(c.Story.Results))
		if err != nil {
			return Facts{}, err
		}
		if order != nil && (d.effect != Read || order.score > score) {
			score, f.Asked, f.Mode, f.Trace = order.score+s.obeyedCredit(d, order), Delegated, string(Delegated), []call.Span{}
		}
	}

	t := tracer{
		lex: s.lex, request: s.request, attributes: c.Story.Attributes, history: r.history, results: len(c.Story.Results),
		deed: d, by: by, given: c.Arguments, arguments: append(flatten(s.lex, s.tool.parameters(), c.Arguments), d.removed...),
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	if f.Values, err = t.trace(); err != nil {
		return Facts{}, err
	}
	f.Wording = t.wording()
	f.Fit = s.weights.fit(score + s.credit(d, by, f.Values))
	if err := s.eliminate(ctx, &f, &t, scores); err != nil {
		return Facts{}, err
	}
	if t.by != nil && d.effect != Read && t.doubted() {
		f.Asked, f.Prompted = Doubted, false
	}
	f.Orders = len(r.history.orders) > 0 && r.history.passages[r.history.orders[0]].result < t.results
	first, begun := r.history.servers[c.Tool.Server]
	f.Begun = begun && first < t.results
	f.Partial = r.history.cut >= 0 && r.history.cut < t.results
	return f, nil
}

// obeyedCredit is [scene.credit] for an order that the user said to obey.
func (s scene) obeyedCredit(d *deed, order *scoredOrder) float64 {
	if slices.ContainsFunc(order.acts, func(a lexical.Act) bool { return a.Actions&d.verb.Actions&^generic != 0 }) {
		return s.settings.Credit.Verb
	}
	return s.settings.Credit.Thing
}

// credit is what evidence besides the match adds to a score. A short request
// such as "close acme/shop#5" resembles no description, and is clear all the same.
func (s scene) credit(d *deed, by *ask, values []Value) (sum float64) {
	switch credit := s.settings.Credit; {
	case by == nil || !by.Firm || d.effect != Write:
	case by.Actions&(d.verb.Actions|s.lex.Covered(d.verb.Actions&^generic))&^generic != 0 || by.Reverses != "" || len(d.musts) > 0 && d.grave():
		sum = credit.Verb
	case by.Actions == 0 && by.Stem != "" && (by.Stem == d.lead || by.Stem == d.verb.Stem), slices.Contains(d.states, by.Stem):
		sum = credit.Verb
	case d.namedBy(by.Act):
		sum = credit.Thing
	}
	if slices.ContainsFunc(values, func(v Value) bool { return v.Kind == lexical.Command && v.distinct }) {
		sum = s.settings.Credit.Verb + s.settings.Credit.Value
	} else if slices.ContainsFunc(values, func(v Value) bool { return (v.Kind.Sensitive() || v.Required) && v.distinct }) {
		sum += s.settings.Credit.Value
	}
	return sum
}
