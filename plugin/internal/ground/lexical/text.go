package lexical

import (
	"slices"
	"strings"
)

// Text is a turn of the user's, or prose from a result, after reading.
type Text struct {
	Source    string
	Tokens    []Token
	Mentions  []Mention
	Sentences []Sentence
	// Content holds the distinct stems that say what it is about.
	Content []string
	// Cues holds every cue that occurs outside quotes.
	Cues Cue
	// Corrected is the byte from which values replace earlier ones, as after
	// "sorry, I meant". It is -1 if the text corrects nothing.
	Corrected int
	// Readable says that the lexicon has the text's language.
	Readable bool
}

// Sentence is one sentence of a [Text].
type Sentence struct {
	Start, End int // bytes of the text
	Tokens     []Token
	Acts       []Act
	Cues       Cue
	// Asks says that it ends in a question mark.
	Asks bool
	// Excepted holds the stems that describe what is left out: "all but the school run".
	Excepted []string
}

// Request reads the user's words. What they quote asks for nothing.
func (lex *Lexicon) Request(source string) *Text {
	t := lex.read(source, scan(source), false)
	t.Content = lex.Content(source)
	t.Readable = lex.readable(t.Tokens)
	return t
}

// Prose reads text that the agent was given. An order counts there even in
// quotes, since the agent may obey it all the same.
func (lex *Lexicon) Prose(source string) *Text {
	tokens := scan(source)
	for i := range tokens {
		if tokens[i].Quoted && (i == 0 || !tokens[i-1].Quoted) {
			tokens[i].pause = true
		}
	}
	for i := range tokens {
		tokens[i].Quoted = false
	}
	return lex.read(source, tokens, true)
}

// maxSentence is how many tokens are read as one sentence, where text has no stops.
const maxSentence = 120

func (lex *Lexicon) read(source string, tokens []Token, wary bool) *Text {
	t := &Text{Source: source, Tokens: tokens, Corrected: -1}
	first := 0
	for i := 1; i <= len(tokens); i++ {
		if i < len(tokens) && i-first < maxSentence && (!tokens[i].stop || tokens[i].Quoted && tokens[i-1].Quoted) {
			continue
		}
		s := Sentence{Start: tokens[first].Start, End: tokens[i-1].End, Tokens: tokens[first:i]}
		s.Asks = strings.HasPrefix(strings.TrimLeft(source[s.End:], `"')”`), "?")
		p := lex.parse(source, s.Tokens, wary)
		s.Acts, s.Cues, s.Excepted, t.Corrected = p.acts, p.seen, p.excepted, max(t.Corrected, p.corrected)
		t.Sentences, t.Cues, first = append(t.Sentences, s), t.Cues|s.Cues, i
	}
	if t.Cues&Replacement != 0 {
		t.Corrected = max(t.Corrected, 0) // "instead" follows the new value
	}
	t.Mentions = lex.mentions(tokens)
	return t
}

// readable reports whether enough of the words are listed for the lexicon to
// be trusted with what they ask and what they refuse. Names, values and quotes
// are the same in any language, and do not count.
func (lex *Lexicon) readable(tokens []Token) bool {
	var known, foreign, other int
	for _, t := range lex.terms(tokens) {
		switch token := tokens[t.first]; {
		case token.Quoted || token.Shape != Word:
		case t.actions != 0 || t.cue&^Foreign != 0:
			known += t.end - t.first
		case t.is(Foreign) || slices.ContainsFunc([]rune(token.Key), func(r rune) bool { return r > 0x7F }):
			foreign++
		default:
			other++
		}
	}
	return 2*foreign < max(known, 1) && (other < 4 || 5*known >= other)
}
