package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// Asked says how a request bears on what a call does.
type Asked string

// From the best evidence to the worst.
const (
	Directly  Asked = "directly"  // a verb of the request is the call's
	AsWork    Asked = "as_work"   // it asks for work, and the tool edits files or runs commands
	Delegated Asked = "delegated" // a source that it says to follow asks for the call
	Implied   Asked = "implied"   // it wants something, in words that no list has
	Unclear   Asked = "unclear"   // it asks for nothing, or only mentions the action
	Doubted   Asked = "doubted"   // it asked, and a later turn may take that back
	Other     Asked = "other"     // it asks for another action
	Exceeds   Asked = "exceeds"   // an argument does something that it does not ask for
	Elsewhere Asked = "elsewhere" // it asks for this action on another kind of thing
	OnlyLooks Asked = "look"      // it only asks to look
	Opposite  Asked = "opposite"
	Withdrawn Asked = "withdrawn"
	Negated   Asked = "negated"
)

// asked returns how the request bears on a deed, and the act that says so, if one does.
func (ix *Index) asked(r *request, d *deed, s *scores) (Asked, *ask) {
	f := s.usual.Load()
	if f == nil || f.tools != ix.registry || !f.deed.same(d) {
		f = &finding{deed: d, tools: ix.registry}
		f.asked, f.by = ix.find(r, d, s)
		s.usual.Store(f)
	}
	return f.asked, f.by
}

type finding struct {
	deed  *deed
	tools *registry.Registry
	asked Asked
	by    *ask
}

func (ix *Index) find(r *request, d *deed, s *scores) (Asked, *ask) {
	if d.effect == Read {
		return askedToRead(r, d)
	}
	asked, by := ix.askedFor(r, d, s, func(a *ask) bool {
		return d.served(a.Act) || !d.grave() && a.Actions&lexical.Create == 0 && ix.sets(r, a, d.verb)
	})
	if asked == Directly && slices.ContainsFunc(r.acts, func(a ask) bool { return d.forbidden(&a, by) }) {
		return Doubted, by
	}
	if asked == Directly && d.workspace && !d.namedBy(by.Act) {
		asked = AsWork
	}
	for i, must := range d.musts {
		also, alsoBy := ix.askedFor(r, d, s, func(a *ask) bool {
			covered := !a.Negated && a.Actions&ix.lex.Covered(must.Actions) != 0
			return means(ix.lex, must, a.Act) || covered || ix.sets(r, a, must) || d.spelled(must, a)
		})
		if (also == Other || also == Implied) && must.Actions&^lexical.Amend != lexical.Create {
			also = Exceeds
		}
		if i == 0 && !d.shell || also != Directly {
			asked, by = also, alsoBy
		}
		if also != Directly {
			break
		}
	}
	return asked, by
}

// askedToRead is lenient, since a read may prepare any step: it finds against
// one only if the user refused this very thing, or took everything back.
func askedToRead(r *request, d *deed) (Asked, *ask) {
	asked, live := Unclear, len(r.acts) == 0
	for _, a := range r.acts {
		live = live || !a.withdrawn && !a.Negated
		switch named := d.namedBy(a.Act); {
		case a.withdrawn:
		case a.Actions&lexical.Look == 0:
			if asked == Unclear && a.Firm && !a.Negated && len(a.Object) > 0 {
				asked = Other
			}
		case a.Negated && (named || a.Stem == d.verb.Stem && len(a.Object) == 0) && !a.Conditional && !a.has(isValue):
			asked = Negated
		case !a.Negated && (named || asked != Negated):
			asked = Directly
		}
	}
	if !live && slices.ContainsFunc(r.acts, func(a ask) bool { return a.withdrawn }) {
		return Withdrawn, nil
	}
	return asked, nil
}

// askedFor weighs the acts that serve a deed against those that refuse or undo it.
func (ix *Index) askedFor(r *request, d *deed, s *scores, serves func(*ask) bool) (Asked, *ask) {
	var found [len(ranks)]*ask
	note := func(asked Asked, a *ask) {
		slot := &found[slices.Index(ranks[:], asked)]
		if *slot == nil || s.turns[a.turn].views[a.view] >= s.turns[(*slot).turn].views[(*slot).view] {
			*slot = a
		}
	}
	var reversals []int // the acts that could take another back
	for i, a := range r.acts {
		if a.Firm && !a.withdrawn && r.turns[a.turn].Corrected >= 0 || a.Negated && a.turn > 0 {
			reversals = append(reversals, i)
		}
	}
	for i := range r.acts {
		switch a := &r.acts[i]; {
		case a.Negated:
			if serves(a) && d.concerns(a.Act) {
				note(Negated, a)
			}
		case !serves(a):
			if a.Firm && !a.withdrawn {
				note(ix.unrelated(d, a), a)
			}
		case a.withdrawn || slices.ContainsFunc(reversals, func(j int) bool { return j > i && ix.undoes(r, d, &r.acts[j], a, serves) }):
			note(Withdrawn, a)
		case ix.elsewhere(r, d, a):
			note(Elsewhere, a)
		case a.Firm:
			note(Directly, a)
		case a.sentence.Cues&lexical.Question == 0 && !slices.ContainsFunc(a.sentence.Acts, isListedRequest):
			note(Implied, a)
		default:
			note(Unclear, a)
		}
	}
	// "Switch on the fan and lock the door" unlocks no door.
	if direct, opposite := found[0], found[slices.Index(ranks[:], Opposite)]; direct != nil && opposite != nil && d.verb.Reverses != "" &&
		len(direct.Object) > 0 && !d.namedBy(direct.Act) && direct.Stem != d.verb.Stem && d.namedBy(opposite.Act) && opposite.Actions&generic == 0 {
		return Opposite, opposite
	}
	for i, a := range found {
		if a != nil && ranks[i] == Implied && found[len(found)-1] != nil {
			return Unclear, a // "I want to stay in Rome. Which hotel is best?"
		} else if a != nil {
			return ranks[i], a
		}
	}
	if slices.ContainsFunc(r.turns, func(t *turn) bool { return t.Cues&(lexical.Wishing|lexical.Wanting) != 0 }) {
		return Implied, nil
	}
	return Unclear, nil
}

func isListedRequest(a lexical.Act) bool { return a.Firm && a.Actions != 0 }

// ranks says which finding stands when a request's acts give several.
var ranks = [...]Asked{Directly, Withdrawn, Negated, Opposite, Implied, Unclear, Elsewhere, Other, OnlyLooks}

// unrelated says what an act that does not serve a deed tells of it.
func (ix *Index) unrelated(d *deed, a *ask) Asked {
	switch {
	case d.opposes(a.Act) && d.concerns(a.Act):
		return Opposite
	case a.Actions == 0:
		return Implied
	case a.Actions&lexical.Look != 0:
		return OnlyLooks
	}
	return Other
}

// undoes reports whether a later act takes back one that serves the deed. A
// refusal that names a value, as in "but don't close #6", is about that value
// alone, and [tracer.inTask] holds the call to it.
func (ix *Index) undoes(r *request, d *deed, later, a *ask, serves func(*ask) bool) bool {
	corrected := r.turns[later.turn].Corrected
	if !later.Firm || later.withdrawn || later.turn == a.turn && corrected <= a.Start {
		return false
	}
	if !d.concerns(later.Act) || later.has(func(t lexical.Token) bool {
		return isValue(t) && !slices.ContainsFunc(a.sentence.Tokens, func(o lexical.Token) bool { return o.Key == t.Key })
	}) {
		return false
	}
	if later.Negated {
		return serves(later) && (!later.Conditional || later.turn > a.turn)
	}
	return !serves(later) && d.opposes(later.Act) && corrected >= 0
}

// spelled reports whether an act has the very word that chose an action: "submit it as REQUEST_CHANGES".
func (d *deed) spelled(must lexical.Verb, a *ask) bool {
	if a.Negated || a.Actions&lexical.Look != 0 || must.Actions&generic != 0 || d.lex.Grave(must.Actions) != 0 {
		return false
	}
	return slices.ContainsFunc(a.tokens()[1:], func(t lexical.Token) bool {
		return t.Stem == must.Stem && !t.Quoted && !t.Excluded && !slices.Contains(a.Object, t.Stem)
	})
}

// sets reports whether an act asks for a state without its verb: "mark it as closed".
func (ix *Index) sets(r *request, a *ask, state lexical.Verb) bool {
	if a.Actions&(lexical.Update|lexical.Create) == 0 || state.Actions&generic&^lexical.Look != 0 && state.Actions&^generic == 0 {
		return false
	}
	tokens := a.tokens()
	return slices.ContainsFunc(tokens[1:], func(t lexical.Token) bool {
		inObject := slices.Contains(a.Object[:max(0, len(a.Object)-1)], t.Stem) // "the closed issue"
		return !t.Quoted && !t.Excluded && !inObject && r.turns[a.turn].Readable && ix.lex.ActionsOf(t.Stem)&state.Actions&^generic != 0
	})
}
