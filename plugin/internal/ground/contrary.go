package ground

import (
	"maps"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// contrary returns the arguments that have no source to trace, and go against
// the user's words all the same: switches, choices from a list, and text.
func (t *tracer) contrary() (values []Value) {
	for _, a := range t.firstArguments() {
		if t.unwanted(a) {
			values = append(values, Value{Argument: a.name, Kind: a.kind, Source: Refused})
		}
	}
	if !t.comparable() {
		return values
	}
	add := func(name string) {
		values = append(values, Value{Argument: name, Kind: lexical.Other, Source: Nowhere, Unlike: true})
	}
	for _, name := range slices.Sorted(maps.Keys(t.given)) {
		p := t.deed.parameters().property(name)
		if on, isFlag := t.given[name].(bool); isFlag && t.wrongFlag(p, on) || t.wrongChoice(p, as[string](t.given[name])) {
			add(name)
		}
	}
	if name, on, sole := soleFlag(t.given); sole && t.wrongWay(name, on) {
		add(name)
	}
	if a, found := t.wrongText(); found {
		add(a.name)
	}
	return values
}

// unwanted reports whether the user's last word on an optional part of a write is
// to leave it out: "don't assign it", "skip the labels".
func (t *tracer) unwanted(a argument) bool {
	if t.by == nil || t.deed.effect == Read || a.required || len(a.words) != 1 || slices.Contains(t.deed.nouns, a.words[0]) {
		return false
	}
	class := t.lex.ActionsOf(a.words[0]) &^ generic
	names := func(stem string) bool { return stem == a.words[0] || t.lex.ActionsOf(stem)&class != 0 }
	for _, act := range slices.Backward(t.request.acts) {
		if names(act.Stem) && !t.deed.served(act.Act) || len(act.Object) == 1 && names(act.Object[0]) {
			qualified := act.has(func(o lexical.Token) bool { return o.Shape > lexical.Word || t.lex.Is(o.Key, lexical.Preposition) })
			return act.Negated && !act.Conditional && !qualified && act.turn >= t.by.turn && len(act.Object) <= 1
		}
	}
	return false
}

// wrongFlag reports whether a switch is off for "a private repository", or on
// for "but not permanently".
func (t *tracer) wrongFlag(p *parameter, on bool) bool {
	if len(p.words) == 0 || len(p.words) > 2 {
		return false
	}
	word := p.words[len(p.words)-1]
	said := func(tokens []lexical.Token, is func(lexical.Token) bool, excluded bool) bool {
		return slices.ContainsFunc(tokens, func(o lexical.Token) bool { return is(o) && !o.Quoted && o.Excluded == excluded })
	}
	same := func(o lexical.Token) bool { return o.Stem == word }
	opposite := func(o lexical.Token) bool { return t.lex.Antonyms(o.Stem, word) }
	if !on {
		return t.by.Actions&lexical.Create != 0 && len(p.words) == 1 && said(t.by.tokens(), same, false)
	}
	removed := t.by.Actions&lexical.Delete != 0 && t.deed.verb.Actions&lexical.Update != 0 && slices.Contains(t.by.Object, word)
	all := t.by.sentence.Tokens
	return removed || said(all, same, true) || said(all, opposite, false) && !said(all, same, false)
}

// soleFlag returns the one switch among arguments, at any depth.
func soleFlag(arguments map[string]any) (name string, on, sole bool) {
	found := 0
	var walk func(map[string]any)
	walk = func(object map[string]any) {
		for key, v := range object {
			if flag, ok := v.(bool); ok {
				name, on, found = key, flag, found+1
			}
			walk(as[map[string]any](v))
		}
	}
	walk(arguments)
	return name, on, found == 1
}

// wrongWay reports whether an update sets its switch on where the user said to
// turn something off, or the reverse. A switch such as "paused" is on for off.
func (t *tracer) wrongWay(name string, on bool) bool {
	negative := slices.ContainsFunc(t.lex.Content(name), func(stem string) bool { return t.lex.ActionsOf(stem)&t.lex.Switched(false) != 0 })
	does, opposite := t.lex.Switched(on != negative), t.lex.Switched(on == negative)
	return t.deed.profile.verb.Actions&lexical.Update != 0 && t.by.Actions&opposite != 0 && t.by.Actions&does == 0
}

// wrongChoice reports whether the user named another value of a closed list, and not this one.
func (t *tracer) wrongChoice(p *parameter, value string) bool {
	if value == "" || len(p.options) == 0 {
		return false
	}
	// What the call does is weighed as its deed. That leaves ways to do the same: squash, or rebase.
	choice, acts := p.choices[value]
	rival := func(token lexical.Token) bool {
		return slices.Contains(p.options, token.Stem) && t.deed.words[token.Stem] < 1 && (!acts || t.lex.ActionsOf(token.Stem) == choice.verb.Actions)
	}
	tokens, own := t.by.sentence.Tokens, t.lex.Content(value)
	if slices.ContainsFunc(own, func(stem string) bool { return slices.Contains(t.askingTurn().Content, stem) }) {
		return false
	}
	for i, token := range tokens {
		// "The low priority ticket" and "from staging" say how things are now.
		present := i > 0 && t.lex.Is(tokens[i-1].Key, lexical.Determiner|lexical.Relative)
		if !present && !token.Excluded && !token.Quoted && rival(token) && !t.holds(token) {
			return true
		}
	}
	return false
}
