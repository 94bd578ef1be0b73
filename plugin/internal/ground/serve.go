package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// means reports whether an act's verb is v, or a synonym.
func means(lex *lexical.Lexicon, v lexical.Verb, a lexical.Act) bool {
	switch {
	case v.Stem != "" && v.Stem == a.Stem:
		return v.Actions&lex.Opposed(a.Actions) == 0 // "turn on" is not "turn off"
	case v.Reverses != "": // "remove the star" is "unstar"
		undone := lex.ActionsOf(v.Reverses)
		return a.Actions&(v.Actions|lex.Opposed(undone)) != 0 || a.Reverses != "" && lex.ActionsOf(a.Reverses)&undone != 0 ||
			a.Actions&lexical.Delete != 0 && slices.ContainsFunc(a.Object, func(o string) bool { return lex.ActionsOf(o)&undone != 0 })
	}
	return v.Actions&a.Actions&^lexical.Amend != 0
}

// served reports whether an act asks for what the deed does.
func (d *deed) served(a lexical.Act) bool {
	lex := d.lex
	const work = lexical.Work | lexical.Create | lexical.Update | lexical.Run | lexical.Amend
	switch {
	case d.effect == Read:
		return a.Actions&lexical.Look != 0
	case means(lex, d.verb, a) || d.aliased(a, 1) || d.makes(a) || a.Stem != "" && a.Stem == d.lead && !d.chosen:
		return true
	case a.Stem != "" && slices.Contains(d.states, a.Stem) && a.Actions&generic == 0 && !d.grave(): // "reject her" sets the stage "rejected"
		return true
	case d.workspace && !a.Negated && a.Actions&lexical.Look == 0:
		return a.Actions&(work|lex.Covered(lexical.Update)) != 0 || d.shell && a.Actions != 0 && len(d.musts) > 0
	case d.verb.Actions&lexical.Update != 0 && (a.Actions&lexical.Amend != 0 || a.Reverses != ""):
		// "Remove the bug label" and "unassign Bob" update a field.
		return slices.ContainsFunc(d.fields, func(field string) bool {
			return slices.Contains(a.Words, field) || lex.ActionsOf(field)&lex.ActionsOf(a.Reverses) != 0
		})
	case a.Reverses != "" && d.verb.Actions&lexical.Delete != 0:
		return slices.ContainsFunc(d.things, func(thing string) bool { return lex.ActionsOf(thing)&lex.ActionsOf(a.Reverses) != 0 })
	}
	return d.verb.Reverses == "" && !a.Negated && a.Actions&lex.Covered(d.verb.Actions) != 0
}

// makes reports whether an act, whatever its verb, asks for a new thing of the
// kind that the deed creates: "I need a branch".
func (d *deed) makes(a lexical.Act) bool {
	return d.verb.Actions&lexical.Create != 0 && !d.grave() && !a.Negated && a.Actions&(lexical.Look|lexical.Delete) == 0 &&
		slices.Contains(a.New, d.head) && (len(a.Object) == 0 || a.Actions&^generic == 0)
}

// aliased reports whether an act says an alias of at least that many words, verb first.
// Where an argument chooses the action, the alias may be that of another.
func (d *deed) aliased(a lexical.Act, words int) bool {
	return (!d.chosen || a.Actions.Writes() == 0) && slices.ContainsFunc(d.terms.Aliases, func(alias []string) bool {
		return len(alias) >= words && alias[0] == a.Stem && !slices.ContainsFunc(alias[1:], func(stem string) bool {
			return !slices.Contains(a.Words, stem)
		})
	})
}

// opposes reports whether an act asks for the opposite of the deed.
func (d *deed) opposes(a lexical.Act) bool {
	lex := d.lex
	return d.effect != Read && (a.Actions&lex.Opposed(d.verb.Actions) != 0 ||
		a.Reverses != "" && lex.ActionsOf(a.Reverses)&d.verb.Actions != 0 ||
		d.verb.Reverses != "" && lex.ActionsOf(d.verb.Reverses)&a.Actions != 0)
}

// concerns reports whether an act is about the deed's kind of thing, or does not say.
func (d *deed) concerns(a lexical.Act) bool {
	return len(a.Object) == 0 || a.Actions&generic == 0 || d.namedBy(a)
}

func (d *deed) namedBy(a lexical.Act) bool {
	return slices.ContainsFunc(a.Object, func(o string) bool {
		return slices.Contains(d.things, o) || slices.Contains(d.fields, o) || d.lex.ActionsOf(o)&(d.verb.Actions|d.lex.ActionsOf(d.head))&^generic != 0
	})
}
