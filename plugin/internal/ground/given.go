package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/lexical"
)

// inTask says what the user's latest word on a value is, or "" if there is none.
func (t *tracer) inTask(a argument) Source {
	for i, turn := range slices.Backward(t.request.turns) {
		mentions := turn.Find(a.value, a.kind)
		if len(mentions) == 0 {
			if t.deed.effect == Read && a.kind == lexical.URL && slices.ContainsFunc(turn.Tokens, func(o lexical.Token) bool {
				return o.Shape == lexical.Link && !o.Excluded && hostKey(o.Key) == hostKey(a.value.Key())
			}) {
				return FromTask // another page of a site that the user named
			}
			continue
		}
		mentions = slices.DeleteFunc(mentions, func(m lexical.Mention) bool { return m.Excluded || t.refused(i, m) })
		switch {
		case len(mentions) == 0 && (a.kind.Sensitive() || t.deed.effect != Read):
			return Refused
		case t.deed.effect != Read && !slices.ContainsFunc(mentions, func(m lexical.Mention) bool {
			if m.Part {
				m.Shape = a.value.Shape
			}
			return !t.corrected(i, m)
		}):
			return Corrected
		}
		return FromTask
	}
	return ""
}

// refused reports whether a mention is what a refusal of this very action is
// about. In "don't close #6 in acme/shop" that is 6, the first value.
func (t *tracer) refused(turn int, m lexical.Mention) bool {
	return slices.ContainsFunc(t.request.acts, func(a ask) bool {
		if !a.Negated || a.turn != turn || m.Start < a.Start || m.End > a.End || !t.deed.served(a.Act) {
			return false
		}
		tokens := a.tokens()[1:]
		first := slices.IndexFunc(tokens, func(o lexical.Token) bool { return o.Shape > lexical.Name })
		return first < 0 || tokens[first].Shape == m.Shape || tokens[first].Start >= m.Start && !m.Part
	})
}

// corrected reports whether the user later gave other values of the mention's
// shape in its place, of which the call uses none.
func (t *tracer) corrected(at int, m lexical.Mention) bool {
	for i, turn := range t.request.turns[at:] {
		if turn.Corrected < 0 || i == 0 && turn.Corrected <= m.Start || turn.Cues&lexical.Addition != 0 ||
			slices.ContainsFunc(turn.acts, func(a ask) bool {
				return a.Firm && a.Start >= turn.Corrected && a.Actions != 0 && a.Actions&lexical.Update == 0 && !t.deed.served(a.Act)
			}) {
			continue
		}
		offered := slices.ContainsFunc(turn.Tokens, func(o lexical.Token) bool {
			return o.Start >= turn.Corrected && !o.Excluded && o.Shape == m.Shape && o.Shape != lexical.Word && !inMention(turn, o)
		}) || slices.ContainsFunc(turn.Mentions, func(o lexical.Mention) bool {
			return o.Start >= turn.Corrected && !o.Excluded && o.Shape == m.Shape && !o.Part
		})
		if offered && !t.uses(turn, func(o lexical.Mention) bool { return o.Start >= turn.Corrected && o.Shape == m.Shape }) {
			return true
		}
	}
	return false
}

// inMention reports whether a token is only a piece of a date or a time.
func inMention(t *turn, token lexical.Token) bool {
	return slices.ContainsFunc(t.Mentions, func(m lexical.Mention) bool {
		return (m.Shape == lexical.Date || m.Shape == lexical.Time) && m.Shape != token.Shape && m.Start <= token.Start && token.End <= m.End
	})
}

// uses reports whether any value of the call is stated at a chosen place of a turn.
func (t *tracer) uses(turn *turn, chosen func(lexical.Mention) bool) bool {
	return slices.ContainsFunc(t.arguments, func(a argument) bool {
		return slices.ContainsFunc(turn.Find(a.value, a.kind), chosen)
	})
}

// meantForAnother reports whether the task states a value only in clauses that
// ask for other changes: 6, for closing, in "close 5 and label 6".
func (t *tracer) meantForAnother(a argument) bool {
	for i, turn := range t.request.turns {
		for _, m := range turn.Find(a.value, a.kind) {
			if !slices.ContainsFunc(t.request.acts, func(o ask) bool {
				return o.turn == i && o.Start <= m.Start && m.End <= o.End && o.Firm && o.Actions != 0 &&
					o.Actions&(lexical.Look|lexical.Update) == 0 && !t.deed.served(o.Act)
			}) {
				return false
			}
		}
	}
	return true
}

// unlike reports whether the clause that asks for the call gives this argument
// a value, and the call uses no such value: "close issue 5" for issue 7.
func (t *tracer) unlike(a argument) bool {
	if t.by == nil || t.by.Actions&lexical.Work != 0 || t.deed.effect == Read {
		return false
	}
	turn, tokens := t.request.turns[t.by.turn], t.by.tokens()
	given := false
	for i := 1; i < len(tokens); i++ {
		token, previous, next := tokens[i], tokens[i-1].Key, ""
		if i+1 < len(tokens) {
			next = tokens[i+1].Key
		}
		for _, m := range turn.Mentions {
			if m.Start == token.Start && m.Shape == lexical.Number && a.kind == lexical.Amount { // in words
				token.Shape = m.Shape
			}
		}
		if token.Shape != a.value.Shape || token.Shape <= lexical.Name || inMention(turn, token) {
			continue
		}
		if t.lex.Is(next, lexical.Joining) && i+2 < len(tokens) { // "issue 5 and its duplicates"
			return false
		}
		labelled := slices.ContainsFunc(t.lex.Content(previous), func(stem string) bool {
			return slices.Contains(a.words, stem) || token.Shape != lexical.Number && slices.Contains(t.deed.nouns, stem)
		})
		switch a.kind {
		case lexical.Amount:
			given = given || (i == 1 || token.Money || t.lex.Is(next, lexical.Currency)) && turn.Cues&lexical.Computing == 0
		case lexical.ID:
			given = given || labelled || i == 1 && token.Shape == lexical.Number && next == ""
		default:
			given = given || labelled || i == 1 || t.lex.Is(previous, lexical.Toward)
		}
	}
	// A user who lists the recipients means no others.
	return given && (a.kind == lexical.Recipient && a.value.Shape.Address() || !t.uses(turn, func(m lexical.Mention) bool {
		return m.Start >= t.by.Start && m.End <= t.by.End && m.Shape == a.value.Shape
	}))
}
