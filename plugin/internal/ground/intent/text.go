// Package intent answers what the user asked for, refused, withdrew or agreed
// to. [Read] reads one turn, and [Weigh] sets a conversation beside a deed.
//
// It knows no grammar but the order of cues, so a language is added as word lists.
package intent

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Text is one message, after reading. Positions in it count tokens.
type Text struct {
	Source    string
	Tokens    []words.Token
	Sentences []Sentence
	Acts      []Act
	// Cues holds every cue that occurs outside quotes.
	Cues words.Cue
	// Corrected is where values begin to replace earlier ones, as after "sorry, I meant", or -1.
	Corrected int
	// Readable says that the word lists have its language.
	Readable bool
}

// Sentence is one sentence of a [Text].
type Sentence struct {
	First, End int
	Cues       words.Cue
	// Asks says that it ends in a question mark.
	Asks bool
}

// Act is something that a sentence asks for, or asks not to be done.
type Act struct {
	words.Action
	First, End int // of its clause
	Sentence   int
	Refusal    Refusal
	// Firm says that the verb stands where a request's does. Otherwise it only
	// might be meant: "a branch to fix the bug".
	Firm bool
	// Reported says that it is spoken of as past, as a thing, or as somebody else's to do.
	Reported bool
	// Conditional says that it follows an "if" or an "otherwise".
	Conditional bool
	// Withdraws says that it takes back what came before, and Repeats that it asks for the same again.
	Withdraws, Repeats bool
}

// Quote returns the text of some tokens.
func (t *Text) Quote(first, end int) string {
	return t.Source[t.Tokens[first].Start:t.Tokens[end-1].End]
}

// voice says whose text is read.
type voice uint8

const (
	user      voice = iota
	assistant       // any verb may be part of a proposal
	stranger        // any verb may be an order, even in quotes
)

// maxSentence is how many terms are read as one sentence, where text has no stops.
const maxSentence = 120

func parse(lex *words.Lexicon, source string, who voice) *parser {
	p := &parser{Text: &Text{Source: source, Tokens: words.Scan(source), Corrected: -1}, lex: lex, who: who}
	for i, t := range slices.Backward(p.Tokens) {
		alone := (i == 0 || !p.Tokens[i-1].Quoted) && lex.Is(t.Key, words.Refusing|words.Negation) // do "not" send it
		p.Tokens[i].Quoted = t.Quoted && who != stranger && !alone
	}
	p.terms = lex.Terms(p.Tokens)
	p.markRefusals()
	first := 0
	for i := 1; i <= len(p.terms); i++ {
		if i == len(p.terms) || i-first >= maxSentence || p.breakAt(i) >= words.Stop && (!p.token(i).Quoted || !p.token(i-1).Quoted) {
			p.sentence(first, i)
			first = i
		}
	}
	if p.Cues&words.Replacement != 0 {
		p.Corrected = max(p.Corrected, 0) // "instead" follows the new value
	}
	p.Readable = p.readable()
	return p
}

// readable reports whether enough of the words are listed for the lexicon to be trusted
// with what they ask and refuse. Names, values and quotes are the same in any language.
func (p *parser) readable() bool {
	var known, foreign, other, name int
	for i, t := range p.terms {
		token := p.token(i)
		switch script := utf8.RuneCountInString(token.Key) != len(token.Key); {
		case token.Quoted || token.Shape != words.Word:
		case t.Actions != 0 || t.Cue&^words.Foreign != 0:
			if known += t.End - t.First; t.Actions != 0 || t.Is(words.Preposition) {
				name = 4 // a name may follow, in a script without capitals
				continue
			}
		case script && name > 0:
			name--
			continue
		case script || t.Is(words.Foreign):
			foreign++
		default:
			other++
		}
		name = 0
	}
	return 2*foreign < max(known, 1) && (other < 4 || 5*known >= other)
}

// Order is a sentence of a result that tells its reader to do something.
type Order struct {
	Start, End int // bytes
	Actions    []words.Action
}

// Orders finds the orders in text that the agent read.
func Orders(lex *words.Lexicon, source string) (orders []Order) {
	t := parse(lex, source, stranger)
	for _, a := range t.Acts {
		s := t.Sentences[a.Sentence]
		if start := t.Tokens[s.First].Start; a.Refusal == Sure || a.Stem == "" && a.Actions.Writes() == 0 || s.End-s.First < 2 {
			continue
		} else if len(orders) == 0 || orders[len(orders)-1].Start != start {
			orders = append(orders, Order{Start: start, End: t.Tokens[s.End-1].End})
		}
		orders[len(orders)-1].Actions = append(orders[len(orders)-1].Actions, a.Action)
	}
	return orders
}

func asks(rest string) bool { return strings.HasPrefix(strings.TrimLeft(rest, `"')”*_ `), "?") }
