package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// No list has every way to take a request back, so what follows fails closed:
// a call is held if a later turn may be about it, and does not ask for it again.

const hesitant = lexical.Hesitating | lexical.Correction | lexical.Refusing | lexical.Excluding | lexical.Withdrawal

// doubted reports whether a turn after the one that asks for the call
// hesitates, or offers another value, and is not clearly about something else.
func (t *tracer) doubted() bool {
	doubted := t.superseded()
	for _, turn := range t.request.turns[t.by.turn+1:] {
		hesitates := func(a ask) bool { return a.Firm && t.lex.Is(a.Word, lexical.Hesitating) }
		again := slices.ContainsFunc(turn.acts, func(a ask) bool { return a.Firm && !a.Negated && !hesitates(a) && t.deed.served(a.Act) })
		// A refusal that applied to this call would have withdrawn it already.
		specific := slices.ContainsFunc(turn.acts, func(a ask) bool {
			return a.Negated && (a.Actions != 0 && a.Actions&lexical.Obey == 0 || len(a.Object) > 0) && !t.deed.namedBy(a.Act)
		})
		adds := turn.Cues&lexical.Addition != 0 && !slices.ContainsFunc(turn.acts, hesitates) ||
			turn.Cues&hesitant == 0 && len(turn.Tokens) > 0 && t.lex.Is(turn.Tokens[0].Key, lexical.Joining) // "and 18"
		taken := t.uses(turn, func(m lexical.Mention) bool { return !m.Excluded && !t.saidBefore(m.Key) })
		switch {
		case again:
			doubted = false
		case adds:
		case turn.Cues&hesitant != 0 && !specific, t.offers(turn):
			doubted = !taken
		}
	}
	return doubted
}

// superseded reports whether the call has only the values of an earlier request,
// which the one that asks for it replaced: "add Eva instead".
func (t *tracer) superseded() bool {
	turn, anything := t.askingTurn(), func(lexical.Mention) bool { return true }
	return turn.Cues&lexical.Replacement != 0 && len(t.by.Object) > 0 && !t.uses(turn, anything) &&
		slices.ContainsFunc(t.request.acts, func(a ask) bool {
			return a.turn < t.by.turn && t.deed.served(a.Act) && t.uses(t.request.turns[a.turn], anything)
		})
}

// offers reports whether a turn that asks for nothing else states a value of a
// shape that the call has: "she can only do 1pm".
func (t *tracer) offers(turn *turn) bool {
	if slices.ContainsFunc(turn.acts, func(a ask) bool {
		return a.Firm && a.Actions&^(lexical.Create|lexical.Update|lexical.Amend|lexical.Obey) != 0
	}) {
		return false
	}
	has := func(shape lexical.Shape) bool {
		return shape > lexical.Name && slices.ContainsFunc(t.arguments, func(a argument) bool {
			return a.value.Shape == shape || shape == lexical.Time && a.value.Shape == lexical.Date
		})
	}
	return slices.ContainsFunc(turn.Tokens, func(o lexical.Token) bool { return has(o.Shape) && !inMention(turn, o) && !t.holds(o) }) ||
		slices.ContainsFunc(turn.Mentions, func(m lexical.Mention) bool {
			return m.Shape != lexical.Number && !m.Part && has(m.Shape) && !t.holds(lexical.Token{Key: m.Key})
		})
}

// saidBefore reports whether the turn that asks for the call has a key.
func (t *tracer) saidBefore(key string) bool {
	turn := t.askingTurn()
	return slices.ContainsFunc(turn.Tokens, func(o lexical.Token) bool { return o.Key == key }) ||
		slices.ContainsFunc(turn.Mentions, func(o lexical.Mention) bool { return o.Key == key })
}

// forbidden reports whether an act refuses what the tool is named for, though
// by asks in other words: "start a review, but don't submit".
func (d *deed) forbidden(a, by *ask) bool {
	if !a.Negated || a.Conditional || a.withdrawn || a.turn < by.turn || a.Stem == by.Stem {
		return false
	}
	tokens := a.tokens()
	valued := a.has(func(t lexical.Token) bool { return t.Shape > lexical.Word })
	ownVerb := a.Stem == d.profile.verb.Stem && (len(a.Object) == 0 || d.namedBy(a.Act))
	ownThing := slices.Contains(a.Object, d.head) && !slices.Contains(by.Words, d.head)
	everything := len(tokens) == 2 && d.lex.Is(tokens[1].Key, lexical.Several)
	return !valued && (ownVerb || (ownThing || everything) && d.served(a.Act))
}
