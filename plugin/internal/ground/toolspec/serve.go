package toolspec

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Means reports whether an action's verb is v, or a synonym.
func (s *Spec) Means(v words.Verb, a words.Action) bool {
	switch lex := s.lex; {
	case v.Stem != "" && v.Stem == a.Stem:
		return v.Actions&lex.Opposed(a.Actions) == 0 // "turn on" is not "turn off"
	case v.Reverses != "": // "remove the star" is "unstar"
		undone := lex.ActionsOf(v.Reverses)
		return a.Actions&(v.Actions|lex.Opposed(undone)) != 0 || lex.ActionsOf(a.Reverses)&undone != 0 ||
			a.Actions&words.Delete != 0 && slices.ContainsFunc(a.Object, func(o string) bool { return lex.ActionsOf(o)&undone != 0 })
	}
	return v.Actions&a.Actions&^words.Amend != 0
}

// Is reports whether an action's verb is the deed's own.
func (d *Deed) Is(a words.Action) bool {
	return d.Means(d.Verb, a) || d.Aliased(a, 1) || slices.ContainsFunc(d.Musts, func(v words.Verb) bool { return d.Means(v, a) })
}

// Aliased reports whether an action says an alias of at least n words, verb first.
// Where an argument chooses what the tool does, the alias may be that of another choice.
func (d *Deed) Aliased(a words.Action, n int) bool {
	return (!d.chosen || a.Actions.Writes() == 0) && slices.ContainsFunc(d.aliases, func(alias []string) bool {
		return len(alias) >= n && alias[0] == a.Stem && !slices.ContainsFunc(alias[1:], func(stem string) bool { return !slices.Contains(a.Words, stem) })
	})
}

// Serves reports whether the deed is a way to do an action.
func (d *Deed) Serves(a words.Action) bool {
	lex, actions := d.lex, d.Verb.Actions
	said := func(stem string) bool {
		return slices.Contains(a.Words, stem) || lex.ActionsOf(stem)&lex.ActionsOf(a.Reverses) != 0
	}
	switch {
	case d.Is(a):
		return true
	case d.Effect == Reads || a.Actions == words.Look:
		return false
	case !d.Grave() && a.Actions&words.Generic == 0 && (slices.Contains(d.states, a.Stem) || a.Stem != "" && a.Stem == d.Head && (actions == 0 || actions&words.Generic != 0)):
		return true // "reject her" sets the stage "rejected", and "plot it" creates a plot
	case d.Workspace:
		return a.Actions&(words.Work|words.Create|words.Update|words.Run|words.Amend|lex.Covered(words.Update)) != 0
	case actions&words.Update != 0 && (a.Actions&words.Amend != 0 || a.Reverses != ""):
		return slices.ContainsFunc(d.Things, said) // "remove the bug label" and "unassign Bob" update a field
	case a.Reverses != "" && actions&words.Delete != 0:
		return slices.ContainsFunc(d.Things, func(thing string) bool { return lex.ActionsOf(thing)&lex.ActionsOf(a.Reverses) != 0 })
	}
	return d.Verb.Reverses == "" && a.Actions&lex.Covered(actions) != 0 || a.Actions&words.Update != 0 && d.Sets(d.Verb, a)
}

// Sets reports whether an action asks for what a verb does, perhaps as a state: "mark it as closed".
func (d *Deed) Sets(v words.Verb, a words.Action) bool {
	return d.Means(v, a) || a.Actions&d.lex.Covered(v.Actions) != 0 || a.Actions&words.Look == 0 && slices.ContainsFunc(a.Words, func(stem string) bool {
		attribute := slices.Contains(a.Object[:max(0, len(a.Object)-1)], stem) // "the closed issue"
		return !attribute && d.lex.ActionsOf(stem)&v.Actions&^words.Generic != 0 && (d.lex.Grave(v.Actions) == 0 || a.Actions&words.Update != 0)
	})
}

// Opposes reports whether an action is the opposite of the deed.
func (d *Deed) Opposes(a words.Action) bool {
	lex := d.lex
	return d.Effect != Reads && (a.Actions&lex.Opposed(d.Verb.Actions) != 0 ||
		lex.ActionsOf(a.Reverses)&d.Verb.Actions != 0 || lex.ActionsOf(d.Verb.Reverses)&a.Actions != 0)
}

// ActsOn reports whether a noun is the deed's kind of thing.
func (d *Deed) ActsOn(stem string) bool {
	return slices.Contains(d.Things, stem) || slices.Contains(d.states, stem) ||
		d.lex.ActionsOf(stem)&(d.Verb.Actions|d.lex.ActionsOf(d.Head))&^words.Generic != 0
}
