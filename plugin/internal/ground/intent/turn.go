package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Turn is a message of the user's, with the assistant's that it answers.
type Turn struct {
	Said *Text
	// Heard is what the user could see of the assistant's message. Its acts are only those that it proposes.
	Heard *Text
	Reply Reply
	// Pick is the place of the item that the user chose, as in "the second one": from 1, or -1 for the last.
	Pick int
}

// Reply is what a turn makes of the assistant's message.
type Reply uint8

// The replies.
const (
	Ignores Reply = iota
	Declines
	Refers // it asks for something of its own, with the values of the message: "book it"
	Agrees
)

// hidden matches what a chat window does not show: comments, the targets of
// links, images, folded or styled elements, and invisible characters.
var hidden = regexp.MustCompile(`(?s)<!--.*?(?:-->|$)|!\[[^\]]*\]\([^)]*\)|\]\([^)]*\)|(?m:^ *\[[^\]\n]+\]: [^\n]*)|` +
	`(?i:<(?:details|script|style|template|think\w*|\w+\s[^>]*(?:hidden|style|class)[^>]*)>.*(?:</\w+>|$))|<[a-zA-Z]+\s[^>]*>|[\x{E0000}-\x{E007F}]+|\x1b\[8m.*?(?:\x1b\[0?m|$)`)

// Read reads one turn. heard is the assistant's message, or "".
func Read(lex *words.Lexicon, said, heard string) *Turn {
	p, offer := parse(lex, said, user), parse(lex, words.Blank(heard, hidden), assistant)
	t := &Turn{Said: p.Text, Heard: offer.Text, Pick: p.pick()}
	if len(offer.Tokens) == 0 {
		return t
	}
	proposes := offer.keepProposals()
	if t.Reply = p.reply(); t.Pick != 0 && offer.keepItem(t.Pick) {
		t.Reply, t.Pick = Agrees, 0
	}
	if t.Reply == Agrees && !proposes {
		t.Reply = Refers
	}
	return t
}

// reply finds the first clause that says yes or no.
func (p *parser) reply() Reply {
	if last := len(p.terms) - 1; last > 0 && p.terms[last].Is(words.Declining) && p.terms[last].Is(words.Negation) && p.breakAt(last) >= words.Stop {
		return Declines // whatever came before
	}
	for first := 0; first < min(len(p.terms), maxSentence); first = p.clauseEnd(first) {
		var cues words.Cue
		other := 0
		for _, t := range p.terms[first:p.clauseEnd(first)] {
			if cues |= t.Cue; !t.Is(words.Function|words.Agreeing|words.Declining) && t.Actions&words.Obey == 0 {
				other++
			}
		}
		lead := p.terms[first]
		asked := lead.Is(words.Inversion|words.Question) && !lead.Is(words.Determiner) || cues&words.Condition != 0 && !lead.Is(words.Agreeing)
		switch negated := cues&(words.Negation|words.Refusing) != 0; {
		case p.token(first).Quoted || asked:
		case lead.Is(words.Declining) && (first == 0 || other == 0), cues&words.Withdrawal != 0, negated && cues&words.Agreeing != 0 && other <= 1:
			return Declines
		case !negated && other == 0 && cues&words.Asking != 0 && p.terms[p.clauseEnd(first)-1].Actions&words.Obey != 0, // "please do"
			!negated && cues&words.Agreeing != 0 && (other <= 1 || lead.Is(words.Agreeing) && lead.Is(words.Filler)):
			return Agrees
		}
	}
	if slices.ContainsFunc(p.Acts, func(a Act) bool { return a.Firm && a.Refusal == None && a.Actions.Writes() != 0 && len(a.Object) == 0 }) {
		return Refers
	}
	return Ignores
}

// keepProposals drops the acts that are not put to the user, and reports whether anything is.
// "Shall I do that?" puts the whole message to them.
func (p *parser) keepProposals() bool {
	offered, whole := make([]bool, len(p.Sentences)), false
	for i, s := range p.Sentences {
		offered[i] = s.Asks || s.Cues&words.Offering != 0 || i > 0 && offered[i-1] && p.Tokens[s.First].Item
		whole = whole || offered[i] && s.Cues&words.Agreeing != 0
	}
	specific := slices.ContainsFunc(p.Acts, func(a Act) bool { return offered[a.Sentence] && a.Firm && a.Actions&^(words.Obey|words.Run) != 0 })
	whole = whole || !specific && slices.ContainsFunc(p.Acts, func(a Act) bool { return offered[a.Sentence] && a.Actions&words.Obey != 0 })
	specific = specific && !slices.ContainsFunc(p.Sentences, func(s Sentence) bool { return s.Cues&words.Offering != 0 && s.Cues&words.Agreeing != 0 && !s.Asks })
	p.Acts = slices.DeleteFunc(p.Acts, func(a Act) bool { return a.Refusal != None || !offered[a.Sentence] && (specific || !whole) })
	return whole || len(p.Acts) > 0
}

// pick returns the place that a turn chooses from a list: "the second one", or "the last, please".
func (p *parser) pick() int {
	for i := range p.terms[:min(len(p.terms), maxSentence)] {
		place := p.lex.Ordinals[p.token(i).Key]
		if place != 0 && p.refused[i] == None && (i == 0 || p.terms[i-1].Is(words.Determiner)) && (i > 0 || len(p.terms) <= 3) &&
			(p.endsClause(i) || p.terms[i+1].Is(words.Asking) || p.lex.Numbers[p.token(i+1).Key] == 1 || p.terms[i+1].Is(words.Announcing) || len(p.terms) <= 4) {
			return place
		}
	}
	return 0
}

// keepItem rules out all items of the message's list but one, and reports whether it has that one.
func (p *parser) keepItem(place int) bool {
	var starts []int
	end := len(p.terms)
	for i := range p.terms {
		if nested := i > 0 && len(starts) > 0 && starts[0] > 0 && len(p.gap(i)) > len(p.gap(starts[0]))+1; p.token(i).Item && !nested {
			starts, end = append(starts, i), p.until(i, func(j int) bool { return !p.token(j).Item && p.lineStart(j) == j })
		}
	}
	for first := 0; first < len(p.terms) && len(starts) < 2; first = p.sentenceEnd(first) { // "A, B or C"
		starts, end = []int{first}, p.sentenceEnd(first)
		for i := first + 1; i < end; i++ {
			if p.breakAt(i) == words.Colon {
				starts = []int{i}
			} else if p.terms[i].Is(words.Alternative|words.Joining) || p.breakAt(i) == words.Pause && strings.ContainsAny(p.gap(i), ",;") {
				starts = append(starts, i)
			}
		}
	}
	if place < 0 {
		place += len(starts) + 1
	}
	if len(starts) < 2 || place > len(starts) {
		return false
	}
	starts = append(starts, end)
	for i := starts[0]; i < end; i++ {
		for k := p.terms[i].First; k < p.terms[i].End && (i < starts[place-1] || i >= starts[place]); k++ {
			p.Tokens[k].Stance = words.Excluded
		}
	}
	p.Acts = slices.DeleteFunc(p.Acts, func(a Act) bool { return p.Tokens[a.First].Stance == words.Excluded && p.token(starts[0]).Item })
	return true
}
