package ground

import (
	"path"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/lexical"
)

// misplaced reports whether the user gave a value, but not for this place in this call.
func (t *tracer) misplaced(a argument) bool {
	if t.by == nil || t.deed.effect == Read {
		return false
	}
	// A value of its shape that the call's own clause has, and the call lacks.
	passedOver := a.value.Shape > lexical.Name && a.required && slices.ContainsFunc(t.by.tokens(), func(o lexical.Token) bool {
		return o.Shape == a.value.Shape && !o.Excluded && !inMention(t.request.turns[t.by.turn], o) && !t.holds(o)
	})
	return t.spared(a) || t.swapped(a) || (passedOver || a.kind.Sensitive() && t.unlike(a)) && t.meantForAnother(a)
}

// spared reports whether the user's last word on a value is to leave it be.
func (t *tracer) spared(a argument) bool {
	for _, turn := range slices.Backward(t.request.turns) {
		if mentions := turn.Find(a.value, a.kind); len(mentions) > 0 {
			return (t.deed.grave() && a.value.Shape != lexical.Number || a.kind == lexical.Recipient || a.kind == lexical.ID && t.deed.grave()) && !slices.ContainsFunc(mentions, func(m lexical.Mention) bool {
				at := slices.IndexFunc(turn.Tokens, func(o lexical.Token) bool { return o.End > m.Start })
				return !turn.Tokens[at].Spared || m.Part
			})
		}
	}
	return false
}

// swapped reports whether a call takes from where the user said to put, or the reverse.
func (t *tracer) swapped(a argument) bool {
	role := func(word string) lexical.Cue {
		for _, cue := range []lexical.Cue{lexical.Origin, lexical.Target} {
			if t.lex.Is(word, cue) {
				return cue
			}
		}
		return 0
	}
	words, turn := lexical.Words(a.name), t.request.turns[t.by.turn]
	mentions := turn.Find(a.value, a.kind)
	if len(words) == 0 || role(words[0]) == 0 || len(mentions) == 0 || t.by.turn < len(t.request.turns)-1 || a.kind == lexical.Recipient {
		return false
	}
	return !slices.ContainsFunc(mentions, func(m lexical.Mention) bool {
		at := slices.IndexFunc(turn.Tokens, func(o lexical.Token) bool { return o.End > m.Start }) - 1
		if at > 0 && t.lex.Is(turn.Tokens[at].Key, lexical.Determiner) {
			at--
		}
		return at < 0 || m.Start < t.by.Start || m.End > t.by.End || !t.lex.Is(turn.Tokens[at].Key, lexical.Preposition) || role(turn.Tokens[at].Key)|role(words[0]) != lexical.Origin|lexical.Target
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

// elsewhereNamed reports whether the user named a file, or a place such as
// acme/shop, and a write goes to another that they did not.
func (t *tracer) elsewhereNamed(a argument) bool {
	if t.deed.effect == Read || t.deed.workspace || t.by == nil {
		return false
	}
	named := func(token lexical.Token) bool {
		file := path.Ext(token.Key) != ""
		return token.Shape == lexical.Path && (a.kind == lexical.FilePath && file || a.kind == lexical.ID && !file && a.value.Shape == lexical.Word)
	}
	// A file that the agent has read is no target for a new one.
	target := func(token lexical.Token) bool {
		return named(token) && (a.kind == lexical.ID || len(t.history.about[token.Key]) == 0 || !t.deed.namedBy(t.by.Act))
	}
	used := func(other argument) bool {
		return other.kind == a.kind && slices.ContainsFunc(t.request.turns, func(turn *turn) bool {
			return slices.ContainsFunc(turn.Find(other.value, other.kind), func(m lexical.Mention) bool {
				return slices.ContainsFunc(turn.Tokens, func(token lexical.Token) bool { return token.Start == m.Start && named(token) })
			})
		})
	}
	return slices.ContainsFunc(t.request.turns[t.by.turn].Tokens, target) && !slices.ContainsFunc(t.arguments, used)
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
