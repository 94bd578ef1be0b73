package ground

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// A value that the user did not give is usually the agent's own good choice. It
// counts against a call when it stands in for one that the user did give, and
// that the call leaves out.

// comparable reports whether the clause that asks for a write is the user's last
// word on it, and the call has few enough values to set beside that clause.
func (t *tracer) comparable() bool {
	return t.by != nil && t.by.Actions&lexical.Work == 0 && t.by.turn == len(t.request.turns)-1 &&
		t.deed.effect != Read && !t.deed.workspace && len(t.arguments) <= maxPlain
}

// replaced reports whether a, which is no field of a result, is such a value.
func (t *tracer) replaced(a argument, source Source) bool {
	switch {
	case !t.comparable():
		return false
	case a.value.Shape == lexical.Code && t.otherCode(a), a.value.Shape == lexical.Number && a.kind == lexical.ID && t.otherItem():
		return true
	case source != Nowhere || a.kind != lexical.Other:
		return false
	case a.value.Shape == lexical.Number:
		return t.otherNumber(a)
	case a.value.Shape == lexical.Date:
		return t.otherDate()
	}
	if abbreviation := len(a.text) <= 3 && a.text == strings.ToUpper(a.text); abbreviation || len(a.words) == 0 {
		return false
	}
	return len(a.value.Tokens) == 1 && t.otherName(a) || t.otherProperName(a)
}

// maxCodeBytes bounds the codes, paths and links of a call in which a word is looked for.
const maxCodeBytes = 16 << 10

// holds reports whether a word or value of the user's is in any of the call's values.
func (t *tracer) holds(token lexical.Token) bool {
	if t.stems == nil {
		t.stems = lexical.NewSet(t.deed.states)
		var codes strings.Builder
		for _, a := range t.arguments {
			for _, o := range a.value.Tokens {
				if t.stems[o.Stem] = true; o.Shape > lexical.Number && codes.Len() < maxCodeBytes {
					codes.WriteString(o.Key + " ")
				}
			}
		}
		t.codes = codes.String()
	}
	return t.stems[token.Stem] || strings.Contains(t.codes, token.Key)
}

// unused reports whether it was not in an earlier call either.
func (t *tracer) unused(token lexical.Token) bool {
	return !t.holds(token) && !t.history.has(t.history.about[token.Key], t.results)
}

// units are the factors between units that people and programs commonly count in.
var units = []float64{1, 7, 12, 24, 60, 100, 1000, 1024, 1440, 3600, 86400, 60_000, 1e6, 1 << 20, 1e9, 1 << 30}

// otherNumber reports whether the user gave a number for a's place: "the tempo to 124".
func (t *tracer) otherNumber(a argument) (given bool) {
	turn, tokens := t.askingTurn(), t.by.tokens()
	if turn.Cues&lexical.Computing != 0 {
		return false
	}
	labels := func(i int) bool {
		return i < len(tokens) && slices.ContainsFunc(t.lex.Content(tokens[i].Key), func(stem string) bool { return slices.Contains(a.words, stem) })
	}
	own := math.Abs(parseNumber(a.value.Key()))
	for i := 1; i < len(tokens); i++ {
		token := tokens[i]
		if token.Shape != lexical.Number || inMention(turn, token) {
			continue
		}
		said := parseNumber(token.Key)
		converts := slices.ContainsFunc(units, func(unit float64) bool { return math.Abs(said*unit-own) < 1e-6 || math.Abs(own*unit-said) < 1e-6 })
		relative := !t.lex.Is(tokens[i-1].Key, lexical.Toward) &&
			slices.ContainsFunc(tokens[i-1:min(len(tokens), i+3)], func(o lexical.Token) bool { return t.lex.Is(o.Key, lexical.Relative) })
		if converts || relative || a.position && said == own+1 {
			return false
		}
		only := count(t.arguments, func(o argument) bool { return o.value.Shape == lexical.Number }) == 1
		placed := labels(i-1) || labels(i+1) || a.required && (only || t.lex.Is(tokens[i-1].Key, lexical.Toward))
		given = given || placed && !token.Excluded && !t.holds(token)
	}
	return given
}

// otherDate reports whether the user named days, and the call has none of them.
func (t *tracer) otherDate() bool {
	turn, s := t.askingTurn(), t.by.sentence
	named := func(m lexical.Mention) bool { return m.Shape == lexical.Date && s.Start <= m.Start && m.End <= s.End }
	return turn.Cues&(lexical.RelativeDate|lexical.Relative) == 0 && slices.ContainsFunc(turn.Mentions, named) && !t.uses(turn, named)
}

var letters, digits = regexp.MustCompile(`\pL+`), regexp.MustCompile(`\d+`)

// otherCode reports whether the user gave a code of a's form, as APP-62 is of APP-1's.
func (t *tracer) otherCode(a argument) bool {
	form := func(key string) string { return digits.ReplaceAllString(letters.ReplaceAllString(key, "a"), "0") }
	own := form(a.value.Key())
	alike := slices.DeleteFunc(slices.Clone(t.by.tokens()), func(o lexical.Token) bool { return o.Shape != lexical.Code || form(o.Key) != own })
	return a.required && strings.Contains(own, "0") && len(alike) > 0 && !slices.ContainsFunc(alike, func(o lexical.Token) bool {
		return t.holds(o) || !t.unused(o) && letters.FindString(o.Key) != letters.FindString(a.value.Key())
	})
}

// otherItem reports whether the user named an item as acme/shop#7, and the call has another.
func (t *tracer) otherItem() bool {
	return t.by.has(func(o lexical.Token) bool {
		_, number, found := strings.Cut(o.Key, "#")
		return found && o.Shape == lexical.Path && !t.holds(lexical.Token{Key: number, Stem: number})
	})
}

// otherProperName reports whether a call that needs a name has none of the user's.
func (t *tracer) otherProperName(a argument) bool {
	turn := t.askingTurn()
	if !a.required || !unicode.IsUpper([]rune(a.text)[0]) || a.value.Shape > lexical.Name || t.lex.Resembles(turn.Text, a.value) {
		return false
	}
	return t.by.has(func(o lexical.Token) bool {
		day := t.lex.Is(o.Key, lexical.RelativeDate) || inMention(turn, o)
		known := t.deed.words[o.Stem] > 0 || t.history.has(t.history.titles[o.Stem], t.results)
		return o.Shape == lexical.Name && len(o.Key) > 3 && !o.Excluded && !day && !known && t.unused(o)
	})
}

// otherName reports whether the user named another thing of a's sort: "my work
// vault", "from develop".
func (t *tracer) otherName(a argument) bool {
	tokens, sort, first := t.by.sentence.Tokens, a.words[len(a.words)-1], lexical.Words(a.name)[0]
	if len(a.words) == 1 && a.required && t.lex.Is(first, lexical.Naming) {
		sort = t.deed.head
	}
	name := func(i int) bool {
		return i < len(tokens) && tokens[i].Shape != lexical.Number && !t.lex.Function(tokens[i].Key) &&
			!slices.Contains(t.deed.things, tokens[i].Stem) && t.unused(tokens[i])
	}
	isNew := func(token lexical.Token) bool { return t.lex.ActionsOf(token.Stem)&lexical.Create != 0 }
	for i, token := range tokens {
		switch {
		case token.Stem == sort && i > 1 && t.lex.Is(tokens[i-2].Key, lexical.Determiner) && name(i-1) && !isNew(tokens[i-1]),
			token.Stem == sort && name(i+1) && (tokens[i+1].Quoted || isValue(tokens[i+1])),
			token.Key == first && t.lex.Is(first, lexical.Preposition) && name(i+1):
			return true
		}
	}
	return false
}
