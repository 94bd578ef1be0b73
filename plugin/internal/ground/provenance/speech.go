// Package provenance answers where each value of a call came from, and whether
// the user gave another for its place. Start at [New].
package provenance

import (
	"slices"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Speech is one message, with the values that it states. Positions in it count tokens.
type Speech struct {
	// Shown says that it is the assistant's.
	Shown bool
	// Corrected is where values begin to replace earlier ones, or -1. Cues are those that it has.
	Corrected int
	Cues      words.Cue

	lex      *words.Lexicon
	source   string
	tokens   []words.Token
	now      time.Time
	mentions []mention
	roots    lexical.Set
}

// mention is a value as a text states it. One of the shape [words.Word] is a quotation.
type mention struct {
	shape      words.Shape
	first, end int
	// keys are the values that it may stand for.
	keys     []string
	currency string
	// measure says that it has a unit other than money, and ambiguous that it can be read two ways.
	measure, ambiguous bool
}

// NewSpeech finds the values in a message that was written at now, which is zero if that is not known.
func NewSpeech(lex *words.Lexicon, source string, tokens []words.Token, now time.Time) *Speech {
	s := &Speech{Corrected: -1, lex: lex, source: source, tokens: tokens, now: now, roots: lexical.Set{}}
	for i := 0; i < len(tokens); i++ {
		for _, read := range [...]func(int) mention{s.date, s.clock, s.account, s.number, s.name} {
			if m := read(i); m.end > i {
				m.first = i
				s.mentions = append(s.mentions, m)
				if !m.ambiguous || m.shape == words.Number { // "at 5" is a time, or only a number
					i = m.end - 1
					break
				}
			}
		}
	}
	for i, t := range tokens {
		for _, root := range roots(t) {
			s.roots[root] = true
		}
		if t.Quoted && (i == 0 || !s.sameQuote(i)) {
			s.mentions = append(s.mentions, mention{shape: words.Word, first: i, end: s.run(i, s.sameQuote)})
		}
	}
	return s
}

func (s *Speech) sameQuote(i int) bool {
	return s.tokens[i].Quoted && s.tokens[i-1].Quoted && strings.Count(s.gap(i), `'`)+strings.Count(s.gap(i), `"`) < 2
}

// roots returns the beginnings of a token's words, which spellings of one word mostly share.
func roots(t words.Token) (all []string) {
	if t.Shape <= words.Number && !strings.Contains(t.Key, "-") {
		if t.Shape == words.Number {
			return []string{t.Key}
		}
		return []string{t.Stem[:min(len(t.Stem), 6)]}
	}
	for part := range strings.FieldsFuncSeq(t.Key, func(r rune) bool { return strings.ContainsRune("-_./@#:?=&+", r) }) {
		part = lexical.Stem(part)
		all = append(all, part[:min(len(part), 6)])
	}
	return all
}

// name reads a run of words with capitals, or one token that is a value by its shape.
func (s *Speech) name(i int) mention {
	t := s.tokens[i]
	if t.Shape >= words.Number {
		return mention{shape: max(t.Shape, words.Code), end: i + 1, keys: []string{t.Key}}
	}
	named := func(j int) bool {
		return s.tokens[j].Shape == words.Name && !s.lex.Is(s.tokens[j].Key, words.Function|words.Agreeing)
	}
	if !named(i) {
		return mention{}
	}
	return mention{shape: words.Name, end: s.run(i, func(j int) bool { return named(j) && s.gap(j) == " " && s.date(j).end == 0 })}
}

// run returns the first token after i at which goesOn does not hold.
func (s *Speech) run(i int, goesOn func(int) bool) int {
	for i++; i < len(s.tokens) && goesOn(i); i++ {
	}
	return i
}

// key returns that of token i, or "" if there is none.
func (s *Speech) key(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i].Key
}

func (s *Speech) is(i int, cues words.Cue) bool { return s.lex.Is(s.key(i), cues) }

func (s *Speech) gap(i int) string { return s.source[s.tokens[i-1].End:s.tokens[i].Start] }

// find returns each place where the speech states the whole of v.
func (s *Speech) find(v *value) (found []mention) {
	n := len(v.tokens)
	for _, m := range s.mentions {
		if v.is(m) {
			found = append(found, m)
		}
	}
	for i := 0; n > 0 && i+n <= len(s.tokens); i++ {
		t, own := &s.tokens[i], &v.tokens[0]
		same := t.Key == own.Key || !v.Kind.Sensitive() && t.Stem == own.Stem
		part := n == 1 && t.Shape >= words.Code && t.Shape != words.Email && (v.Kind == words.ID || !v.Kind.Sensitive()) &&
			strings.Contains(t.Key, own.Key) && slices.Contains(words.Parts(t.Key), own.Key)
		if !part && (!same || !slices.EqualFunc(s.tokens[i+1:i+n], v.tokens[1:], func(a, b words.Token) bool { return a.Key == b.Key })) {
			continue
		}
		// The 50 of "50 cents" and the 3 of "3 May" are no amounts of their own.
		if v.shape != words.Number || part || !slices.ContainsFunc(s.mentions, func(m mention) bool {
			inside := m.first <= i && i < m.end && m.shape != words.Word && (!m.ambiguous || m.shape == words.Number)
			return inside && (m.shape == words.Number && (v.Kind != words.ID || m.currency != "" || v.is(m)) || m.shape <= words.Time && v.Kind.Sensitive())
		}) {
			found = append(found, mention{shape: v.shape, first: i, end: i + n})
		}
	}
	if n == 0 && slices.Contains(strings.Fields(s.source), v.Text) { // such as "*" or "/"
		found = append(found, mention{})
	}
	return found
}
