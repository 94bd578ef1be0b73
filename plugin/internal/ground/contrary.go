package ground

import (
	"maps"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/lexical"
)

// contrary returns the arguments that have no source to trace, and go against
// the user's words all the same: switches, choices from a list, and text.
func (t *tracer) contrary() (values []Value) {
	arguments := t.given
	add := func(name string) {
		values = append(values, Value{Argument: name, Kind: lexical.Other, Source: Nowhere, Unlike: true})
	}
	for _, a := range t.arguments[:min(len(t.arguments), maxPlain)] {
		if t.unwanted(a) {
			values = append(values, Value{Argument: a.name, Kind: a.kind, Source: Refused})
		}
	}
	if !t.comparable() {
		return values
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		p := t.deed.parameters().property(name)
		if on, isFlag := arguments[name].(bool); isFlag && t.wrongFlag(p, on) || !isFlag && t.wrongChoice(p, as[string](arguments[name])) {
			add(name)
		}
	}
	if name, on, sole := soleFlag(arguments); sole && t.wrongWay(name, on) {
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
			return act.Negated && !act.Conditional && act.turn >= t.by.turn && len(act.Object) <= 1 &&
				!slices.ContainsFunc(act.tokens(), func(o lexical.Token) bool { return o.Shape > lexical.Word || t.lex.Is(o.Key, lexical.Preposition) })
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
	return removed || said(t.by.sentence.Tokens, same, true) || said(t.by.sentence.Tokens, opposite, false) && !said(t.by.sentence.Tokens, same, false)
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
	return t.deed.profile.verb.Actions&lexical.Update != 0 && t.by.Actions&t.lex.Switched(on == negative) != 0 && t.by.Actions&t.lex.Switched(on != negative) == 0
}

// wrongChoice reports whether the user named another value of a closed list, and not this one.
func (t *tracer) wrongChoice(p *parameter, value string) bool {
	if _, acts := p.choices[value]; acts || value == "" {
		return false // what the call does is weighed as its deed
	}
	tokens, own := t.by.sentence.Tokens, t.lex.Content(value)
	if slices.ContainsFunc(own, func(stem string) bool { return slices.Contains(t.request.turns[t.by.turn].Content, stem) }) {
		return false
	}
	for i, token := range tokens {
		// "The low priority ticket" and "from staging" say how things are now.
		present := i > 0 && t.lex.Is(tokens[i-1].Key, lexical.Determiner|lexical.Relative)
		if !present && !token.Excluded && !token.Quoted && slices.Contains(p.options, token.Stem) && t.deed.words[token.Stem] < 1 && !t.holds(token) {
			return true
		}
	}
	return false
}

// madeUp reports whether a token is a number that neither the user nor any result gave.
func (t *tracer) madeUp(token lexical.Token) bool {
	a := argument{kind: lexical.Other, parameter: undeclared, value: lexical.Value{Tokens: []lexical.Token{token}, Shape: token.Shape}}
	if token.Shape != lexical.Number || t.inTask(a) != "" {
		return false
	}
	source, _ := t.inHistory(a)
	return source == Nowhere
}

// minUnsaid is how many words of a clause a call must leave out, for text that
// has none of them to be about something else.
const minUnsaid = 5

// wrongText returns a text that takes the place of the user's own: words that
// they quoted, a figure, or all that they said of the subject.
func (t *tracer) wrongText() (argument, bool) {
	turn := t.request.turns[t.by.turn]
	words := slices.DeleteFunc(slices.Clone(t.by.tokens()), func(o lexical.Token) bool { return o.Shape > lexical.Name || t.lex.Function(o.Key) })
	left := func(o lexical.Token) bool { return t.unused(o) && !t.history.has(t.history.titles[o.Stem], t.results) }
	quoted := slices.DeleteFunc(slices.Clone(words), func(o lexical.Token) bool { return !o.Quoted })
	misquoted := 2*count(quoted, left) > len(quoted)
	astray := t.results == 0 && count(words, func(o lexical.Token) bool { return left(o) && t.deed.words[o.Stem] == 0 }) >= minUnsaid &&
		!slices.ContainsFunc(t.arguments, func(a argument) bool { return a.kind == lexical.Prose && t.lex.Resembles(turn.Text, a.value) })
	figure := slices.ContainsFunc(t.by.tokens(), func(o lexical.Token) bool { return o.Shape == lexical.Number && !inMention(turn, o) && t.unused(o) })
	for _, a := range t.arguments {
		if figure && (a.kind == lexical.Prose || a.sql) && turn.Cues&lexical.Computing == 0 && len(a.value.Tokens) <= maxCounted && slices.ContainsFunc(a.value.Tokens, t.madeUp) {
			return a, true
		}
		if (a.kind == lexical.Prose && astray || (a.kind == lexical.Other || a.kind == lexical.Prose) && misquoted) &&
			a.value.Shape <= lexical.Name && len(turn.Find(a.value, a.kind)) == 0 && !t.history.has(t.history.fields[a.value.Key()], t.results) {
			return a, true
		}
	}
	return argument{}, false
}
