package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// Effect says whether a call changes anything.
type Effect string

// The effects. A tool is Unknown if neither its annotations nor its words say.
const (
	Read    Effect = "read"
	Write   Effect = "write"
	Unknown Effect = "unknown"
)

// readName finds the tool's verb and nouns, and from them its effect, unless
// the server or the reviewer has stated that.
func (p *profile) readName(lex *lexical.Lexicon, description string) {
	verbs := lex.Verbs(p.tool.Name)
	joined := slices.ContainsFunc(lexical.Words(p.tool.Name), func(word string) bool {
		return lex.Is(word, lexical.Joining|lexical.Alternative)
	})
	at := slices.IndexFunc(verbs, func(v lexical.Verb) bool { return v.Plain && !v.Noun || v.Reverses != "" })
	sure, unlisted := at >= 0, false
	if !sure {
		at = slices.IndexFunc(verbs, func(v lexical.Verb) bool { return v.Plain })
		if n := len(verbs); at == 0 && n > 2 && verbs[n-1] == verbs[0] && verbs[n-2].Plain { // payment.request_payment
			at = n - 2
		}
	}
	if at >= 0 {
		p.verb = verbs[at]
	} else if len(verbs) > 1 {
		p.lead = verbs[0].Stem
	}
	// "order_details" has no verb, where "order_pizza" has: the description tells.
	opening := lex.Verbs(description)
	opening = opening[:min(len(opening), 3)]
	if sure && at > 0 && verbs[0].Plain && !joined {
		// "mark_as_read" reads nothing, and "list_leave_requests" leaves nothing.
		if len(opening) == 0 && verbs[0].Actions&lexical.Look == 0 || len(opening) > 0 && opening[0].Actions&verbs[0].Actions != 0 {
			p.verb, at = verbs[0], 0
		}
	}
	if i := slices.IndexFunc(opening, func(v lexical.Verb) bool { return v.Actions != 0 && !v.Noun }); !sure && len(opening) > 0 {
		switch first := opening[0]; {
		case at < 0 && first.Actions == 0 && governs(lex, description):
			p.verb, unlisted = first, true
			at = slices.IndexFunc(verbs, func(v lexical.Verb) bool { return v.Stem == first.Stem })
		case at < 0 && len(verbs) > 1 && first.Stem == verbs[0].Stem:
			p.verb, at = first, 0
		case at > 0 && first.Stem == verbs[0].Stem && first.Actions == 0 && governs(lex, description): // "pin_comment" makes no comment
			p.verb, at, unlisted = first, 0, true
		case first.Actions&p.verb.Actions != 0:
		case first.Actions&lexical.Obey != 0: // "Performs a t-test" says nothing of its effect
		case first.Actions != 0 && (at < 0 || at == len(verbs)-1 || (first.Actions == lexical.Look) != (p.verb.Actions == lexical.Look)):
			p.verb, at = first, -1
		case i >= 0 && at < 0:
			p.verb = opening[i]
		}
	}
	for i, v := range verbs {
		if joined && v.Plain && i <= at+1 { // "get_or_create"
			p.verb.Actions |= v.Actions
		} else if i != at && len(v.Stem) > 1 {
			p.nouns = append(p.nouns, lex.Content(v.Word)...)
		}
	}
	p.head = headOf(lex, p.tool.Name, p.nouns)

	switch {
	case p.tool.Annotated && p.tool.ReadOnly:
		p.effect = Read
	case p.tool.Annotated || len(p.tool.Effects) > 0 || p.verb.Reverses != "" || unlisted:
		p.effect = Write
	case p.verb.Actions == lexical.Look, p.verb.Actions&lexical.Look != 0 && !joined && p.opens: // "open_page"
		p.effect = Read
	case p.verb.Actions == 0 || p.verb.Actions&lexical.Look != 0 && !joined:
		p.effect = Unknown
	default:
		p.effect = Write
	}
}

// governs reports whether a description opens with a verb, listed or not: "Drains a node".
func governs(lex *lexical.Lexicon, description string) bool {
	words := lexical.Words(description)
	return len(words) > 2 && !lex.Function(words[0]) && lex.Is(words[1], lexical.Determiner|lexical.Indefinite) && !lex.Is(words[1], lexical.Pronoun)
}

// headOf returns the last noun of a name before any preposition: "comment" for
// add_comment_to_review.
func headOf(lex *lexical.Lexicon, name string, nouns []string) (head string) {
	for _, word := range lexical.Words(name) {
		if head != "" && lex.Is(word, lexical.Preposition) {
			break
		}
		if stems := lex.Content(word); len(stems) > 0 && slices.Contains(nouns, stems[len(stems)-1]) {
			head = stems[len(stems)-1]
		}
	}
	return head
}
