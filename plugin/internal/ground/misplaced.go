package ground

import (
	"slices"
	"sort"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// misplaced reports whether the user gave a value, but not for this place in this call.
func (t *tracer) misplaced(a argument) bool {
	if t.by == nil || t.deed.effect == Read {
		return false
	}
	if t.spared(a) || t.swapped(a) {
		return true
	}
	// A value of its shape that the call's own clause has, and the call lacks.
	passedOver := func(o lexical.Token) bool {
		return isValue(o) && o.Shape == a.value.Shape && !o.Excluded && !inMention(t.askingTurn(), o) && !t.holds(o)
	}
	return t.meantForAnother(a) && (a.required && t.by.has(passedOver) || a.kind.Sensitive() && t.unlike(a))
}

// tokenAt returns the index of the token in which a mention begins.
func (t *turn) tokenAt(m lexical.Mention) int {
	return sort.Search(len(t.Tokens), func(i int) bool { return t.Tokens[i].End > m.Start })
}

// spared reports whether the user's last word on a recipient, or on what a grave
// call acts on, is to leave it be.
func (t *tracer) spared(a argument) bool {
	if a.kind != lexical.Recipient && (!t.deed.grave() || a.value.Shape == lexical.Number && a.kind != lexical.ID) {
		return false
	}
	for _, turn := range slices.Backward(t.request.turns) {
		if mentions := turn.Find(a.value, a.kind); len(mentions) > 0 {
			return !slices.ContainsFunc(mentions, func(m lexical.Mention) bool { return m.Part || !turn.Tokens[turn.tokenAt(m)].Spared })
		}
	}
	return false
}

// swapped reports whether a call takes from where the user said to put, or the reverse.
func (t *tracer) swapped(a argument) bool {
	if a.role == 0 || a.kind == lexical.Recipient || !t.comparable() {
		return false
	}
	turn, opposite := t.askingTurn(), (lexical.Origin|lexical.Target)&^a.role
	mentions := turn.Find(a.value, a.kind)
	return len(mentions) > 0 && !slices.ContainsFunc(mentions, func(m lexical.Mention) bool {
		at := turn.tokenAt(m) - 1
		if at > 0 && t.lex.Is(turn.Tokens[at].Key, lexical.Determiner) {
			at--
		}
		inClause := at >= 0 && t.by.spans(m)
		return !inClause || !t.lex.Is(turn.Tokens[at].Key, lexical.Preposition) || !t.lex.Is(turn.Tokens[at].Key, opposite)
	})
}

// meantForAnother reports whether the task states a value only in clauses that
// ask for other changes: 6, for closing, in "close 5 and label 6".
func (t *tracer) meantForAnother(a argument) bool {
	for i, turn := range t.request.turns {
		for _, m := range turn.Find(a.value, a.kind) {
			if !slices.ContainsFunc(t.request.acts, func(o ask) bool {
				return o.turn == i && o.spans(m) && o.Firm && o.Actions != 0 &&
					o.Actions&(lexical.Look|lexical.Update) == 0 && !t.deed.served(o.Act)
			}) {
				return false
			}
		}
	}
	return true
}
