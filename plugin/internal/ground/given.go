package ground

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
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
		mentions = slices.DeleteFunc(mentions, func(m lexical.Mention) bool { return m.Excluded || t.refused(i, m, a.words) })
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
func (t *tracer) refused(turn int, m lexical.Mention, words []string) bool {
	return slices.ContainsFunc(t.request.acts, func(a ask) bool {
		if !a.Negated || a.turn != turn || !a.spans(m) {
			return false
		}
		tokens := a.tokens()
		if !t.deed.served(a.Act) { // "never commit to main" keeps any write away from main
			at := slices.IndexFunc(tokens, func(o lexical.Token) bool { return o.Start == m.Start })
			toward := at > 0 && t.lex.Is(tokens[at-1].Key, lexical.Toward) && m.Shape == lexical.Word
			return toward && t.deed.effect == Write && a.Actions != 0 && a.Actions&lexical.Look == 0 ||
				at == 1 && slices.Contains(words, a.Stem) // "no need to attach a.pdf"
		}
		tokens = tokens[1:]
		first := slices.IndexFunc(tokens, isValue)
		return first < 0 || tokens[first].Shape == m.Shape || tokens[first].Start >= m.Start && !m.Part
	})
}

// corrected reports whether the user later gave other values of the mention's
// shape in its place, of which the call uses none.
func (t *tracer) corrected(at int, m lexical.Mention) bool {
	for i, turn := range t.request.turns[at:] {
		if turn.Corrected < 0 || i == 0 && turn.Corrected <= m.Start || turn.Cues&lexical.Addition != 0 ||
			slices.ContainsFunc(turn.acts, func(a ask) bool {
				return a.Firm && a.Start >= turn.Corrected && a.Actions != 0 && a.Actions&(lexical.Update|lexical.Amend) == 0 && !t.deed.served(a.Act)
			}) {
			continue
		}
		offered := slices.ContainsFunc(turn.Tokens, func(o lexical.Token) bool {
			alike := o.Shape == m.Shape && (o.Shape != lexical.Word || strings.Contains(o.Key, "-") && strings.Contains(m.Key, "-"))
			return o.Start >= turn.Corrected && !o.Excluded && alike && !inMention(turn, o)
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
		return (m.Shape == lexical.Date || m.Shape == lexical.Time) && m.Shape != token.Shape && m.Start <= token.Start &&
			(token.End <= m.End || m.Shape == lexical.Date && len(token.Key) == 4 && token.Start <= m.End+2) // or its year
	})
}

// uses reports whether any value of the call is stated at a chosen place of a turn.
func (t *tracer) uses(turn *turn, chosen func(lexical.Mention) bool) bool {
	return slices.ContainsFunc(t.arguments, func(a argument) bool {
		return slices.ContainsFunc(turn.Find(a.value, a.kind), chosen)
	})
}
