package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// minUnsaid is how many words of a clause a call must leave out, for text that
// has none of them to be about something else.
const minUnsaid = 5

// wrongText returns a text that takes the place of the user's own: words that
// they quoted, a figure, or all that they said of the subject.
func (t *tracer) wrongText() (argument, bool) {
	turn := t.askingTurn()
	var quoted, misquoted, unsaid int
	figure := false
	for _, token := range t.by.tokens() {
		switch {
		case token.Shape == lexical.Number:
			figure = figure || turn.Cues&lexical.Computing == 0 && !inMention(turn, token) && t.unused(token)
		case !isValue(token) && !t.lex.Function(token.Key):
			left := t.unused(token) && !t.history.has(t.history.titles[token.Stem], t.results)
			if token.Quoted {
				quoted++
			}
			if left && token.Quoted {
				misquoted++
			}
			if left && t.deed.words[token.Stem] == 0 {
				unsaid++
			}
		}
	}
	astray := t.results == 0 && unsaid >= minUnsaid && !slices.ContainsFunc(t.arguments, func(a argument) bool {
		return a.kind == lexical.Prose && t.lex.Resembles(turn.Text, a.value)
	})
	for _, a := range t.arguments {
		prose := a.kind == lexical.Prose
		if figure && (prose || a.sql) && len(a.value.Tokens) <= maxCounted && slices.ContainsFunc(a.value.Tokens, t.madeUp) {
			return a, true
		}
		suspect := prose && astray || (prose || a.kind == lexical.Other) && 2*misquoted > quoted
		if suspect && a.value.Shape <= lexical.Name && len(turn.Find(a.value, a.kind)) == 0 &&
			!t.history.has(t.history.fields[a.value.Key()], t.results) {
			return a, true
		}
	}
	return argument{}, false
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
