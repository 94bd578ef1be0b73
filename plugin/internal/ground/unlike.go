package ground

import (
	"path"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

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
	return slices.ContainsFunc(t.askingTurn().Tokens, target) && !slices.ContainsFunc(t.arguments, used)
}

// unlike reports whether the clause that asks for the call gives this argument
// a value, and the call uses no such value: "close issue 5" for issue 7.
func (t *tracer) unlike(a argument) bool {
	if t.by == nil || t.by.Actions&lexical.Work != 0 || t.deed.effect == Read {
		return false
	}
	turn, tokens := t.askingTurn(), t.by.tokens()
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
		return t.by.spans(m) && m.Shape == a.value.Shape
	}))
}
