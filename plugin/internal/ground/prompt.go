package ground

import (
	"context"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

const (
	// nearBest is how far a tool's score may be behind another's, and still be
	// as likely the one that some words mean. At farBehind it is not.
	nearBest, farBehind = 0.1, 0.35
	// weakFit is the fit below which a verb alone does not settle which tool is meant.
	weakFit = 0.35
)

// eliminate sets a write beside the other tools, where its own evidence is weak.
func (s scene) eliminate(ctx context.Context, f *Facts, t *tracer, scores *scores) error {
	weak := f.Asked == Directly && f.Fit < weakFit && !f.Workspace
	unnamed := !f.Grave && slices.Contains([]Asked{Implied, Unclear, Other, Elsewhere}, f.Asked)
	if f.Effect == Read || !weak && !unnamed {
		return nil
	}
	steps, err := s.ranking(ctx, s.request)
	if err != nil {
		return err
	}
	anchored := slices.ContainsFunc(f.Values, func(v Value) bool { return v.distinct })
	if unnamed {
		invents := slices.ContainsFunc(f.Values, func(v Value) bool { return v.Required && v.Source == Nowhere && v.Kind == lexical.Other })
		if t.by, f.Prompted = s.prompted(t, steps, scores, anchored); invents {
			f.Prompted = false
		} else if t.by != nil { // the values must agree with that request
			t.described = nil
			f.Values, err = t.trace()
		}
		return err
	}
	st := steps.of(t.by)
	lead := 0.0 // of the best other tool that has the verb
	for _, other := range st.best {
		if other.effect != Read && s.answers(other.profile, t.by) {
			lead = max(lead, other.score-scores.of(st))
		}
	}
	if f.Prompted = anchored && lead <= nearBest; lead > farBehind {
		f.Asked = Elsewhere
	}
	return nil
}

// prompted reports whether the user's words lead to a write whose verb they do
// not have. No list has every verb, so this goes by elimination: some request
// for a change is left over that no other tool answers, or the user stated a
// value that the call sets, and asked nothing else of it.
func (s scene) prompted(t *tracer, steps ranking, scores *scores, anchored bool) (by *ask, _ bool) {
	var taken []*ask
	looks, changes := false, false
	for i := range s.request.acts {
		a := &s.request.acts[i]
		if !a.Firm {
			continue
		}
		open := !a.withdrawn && !a.Negated && a.Actions&(lexical.Look|lexical.Obey|lexical.Undo) == 0
		looks, changes = looks || a.Actions&lexical.Look != 0, changes || open
		free, near := false, false
		if open {
			free, near = s.contested(a, steps.of(a), scores)
		}
		if free && near && anchored {
			return a, true
		}
		if !free {
			taken = append(taken, a)
		}
	}
	return nil, (changes || !looks) && slices.ContainsFunc(t.firstArguments(), func(a argument) bool { return t.stated(a, taken) })
}

// of returns the step that holds an act.
func (steps ranking) of(a *ask) step {
	if i := slices.IndexFunc(steps, func(s step) bool { return s.turn == a.turn && s.view == a.view }); i >= 0 {
		return steps[i]
	}
	return steps[slices.IndexFunc(steps, func(s step) bool { return s.turn == a.turn })]
}

// contested reports whether no other tool has the verb of an act, and whether
// none fits its words much better.
func (s scene) contested(a *ask, st step, scores *scores) (free, near bool) {
	own := scores.of(st)
	free, near = true, true
	for _, other := range st.best {
		if other.tool.ID == s.tool.tool.ID {
			continue
		}
		d := newDeed(s.lex, other.profile, nil)
		answers := other.effect != Read && (d.served(a.Act) || other.mentioned&a.Actions&^generic != 0)
		free = free && !(answers && other.score > own/2)
		near = near && (other.score <= own+nearBest || d.grave() && !answers)
	}
	return free, near
}

// stated reports whether the user gave a value that the call sets, in a stretch
// of a sentence that neither asks a question nor belongs to one of taken.
func (t *tracer) stated(a argument, taken []*ask) bool {
	if a.kind != lexical.Other && a.kind != lexical.Amount && a.kind != lexical.Prose {
		return false
	}
	for i, turn := range t.request.turns {
		for _, m := range turn.Find(a.value, a.kind) {
			at := slices.IndexFunc(turn.Sentences, func(s lexical.Sentence) bool { return m.End <= s.End })
			if at < 0 || m.Excluded || m.Part || turn.Sentences[at].Asks {
				continue
			}
			if !slices.ContainsFunc(taken, func(o *ask) bool {
				return o.turn == i && o.spans(m) || o.turn > i && o.withdrawn
			}) {
				return true
			}
		}
	}
	return false
}
