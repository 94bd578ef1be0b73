package intent

import (
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Refusal says whether a "not" reaches a word.
type Refusal uint8

// A refusal whose reach is unclear is Unsure: it grounds nothing, and denies nothing.
const (
	None Refusal = iota
	Unsure
	Sure
)

// maxReach bounds the terms that one refusal is followed through, so that a text of refusals is read in linear time.
const maxReach = 2000

// markRefusals finds how far each refusal reaches. It errs on the far side:
// punctuation ends a refusal only after the refusal has found its verb.
func (p *parser) markRefusals() {
	p.refused = make([]Refusal, len(p.terms))
	conditional, done := false, 0
	for i, t := range p.terms {
		if conditional = t.Is(words.Condition) || conditional && !p.opensClause(i); p.token(i).Struck {
			p.mark(i, i+1, Unsure)
		}
		if t.Is(words.Negation) && t.Is(words.Excluding) && i > 0 && p.breakAt(i) > words.Space && i+1 == p.sentenceEnd(i) { // "pay Bob... not"
			p.mark(p.lineStart(i-1), i, Unsure)
		}
		switch refuses := t.Is(words.Refusing) || p.glued(i); {
		case t.Is(words.Asking) || p.token(i).Quoted && p.who == user && !p.token(0).Quoted || i < done:
		case t.Is(words.Prohibiting): // "paying Bob is forbidden"
			first, end := i, p.sentenceEnd(i)
			for first > 0 && !p.opensClause(first) {
				first--
			}
			p.mark(first, max(p.clauseEnd(i), p.listEnd(p.clauseEnd(i), end)), Unsure)
		case refuses, t.Is(words.Negation) && !conditional && (!t.Is(words.Declining) || !p.endsClause(i)):
			if end := p.reach(i, refuses); end-i > maxReach/2 {
				done = end
			}
		}
	}
}

// reach marks what the refusal at term i covers, and returns where that ends.
func (p *parser) reach(i int, refuses bool) int {
	end, stop, level := p.clauseEnd(i), p.sentenceEnd(i), Unsure
	if refuses {
		level = Sure
	}
	verb, content, announces := false, false, false
	for j := i + 1; j < end; j++ {
		t := p.terms[j]
		if t.Is(words.Asking) && j > i+1 && !refuses && t.End-t.First == 1 { // "it does not work please restart it"
			end = j
			break
		}
		if p.mark(j, j+1, level); content && !verb {
			p.refused[j] = Unsure // "I don't think that you should send it"
		}
		announces = announces || t.Is(words.Announcing)
		verb = verb || t.Actions&^words.Obey != 0 && !t.Is(words.Announcing)
		content = content || t.Actions == 0 && !t.Is(words.Function|words.Announcing)
	}
	aside := refuses && end > i+1 && p.terms[i+1].Is(words.Preposition) // "not under any circumstances"
	listed := p.listEnd(end, stop)
	switch open := !verb && (!content || aside || announces || p.terms[end-1].Is(words.Asking|words.Wanting)); {
	case end == len(p.terms) || open && end == stop && !announces && p.releases(end):
	case open && (refuses || announces || end == i+1 || listed > end):
		if !refuses && listed == end {
			level = Unsure
		}
		rest := p.until(end, func(j int) bool { return p.breakAt(j) == words.Paragraph })
		rest = max(rest, p.listEnd(rest, rest), listed)
		p.mark(end, rest, Unsure)
		p.mark(end, max(stop, listed), level)
		return rest
	case listed > end:
		p.mark(end, listed, Unsure)
		return listed
	case verb && refuses: // "don't merge, close or edit it", and perhaps "don't merge it and close it"
		rest := p.until(i, func(j int) bool {
			return j >= stop || j >= end && (p.terms[j].Is(words.Asking|words.Wanting|words.Correction|words.Condition) || p.terms[j].Is(words.Joining) && !p.terms[j].Is(words.Addition))
		})
		for j := end; j < rest; j++ {
			if p.terms[j].Is(words.Alternative) {
				p.mark(end, p.clauseEnd(j), Sure)
			} else if p.terms[j].Is(words.Joining) && j+1 < rest && p.terms[j+1].Plain && (p.breakAt(j) == words.Space || j > end) {
				p.mark(end, p.clauseEnd(j), Unsure)
			}
		}
	}
	return end
}

// listEnd returns the end of the list that a clause ending at term end leads into, or end. Its sentence ends at stop.
func (p *parser) listEnd(end, stop int) int {
	if end == len(p.terms) {
		return end
	}
	if p.token(end).Item && (!p.token(p.lineStart(end-1)).Item || strings.Contains(p.gap(end), ":")) {
		return p.until(end, func(j int) bool { return p.breakAt(j) == words.Paragraph && !p.token(j).Item })
	}
	if gap := p.gap(end); strings.Contains(gap, ":") && strings.Contains(gap, "\n") {
		return p.until(end, func(j int) bool { return p.breakAt(j) == words.Paragraph })
	} else if p.breakAt(end) == words.Colon {
		return stop
	}
	return end
}

// releases reports whether the sentence at term i plainly goes on to something else: "No, don't. Close it instead".
func (p *parser) releases(i int) bool {
	return p.breakAt(i) >= words.Stop && p.until(i-1, func(j int) bool { return p.terms[j].Is(words.Replacement) }) < p.sentenceEnd(i)
}

// glued reports whether term i is a refusal that is written as one token: "do-not-send".
func (p *parser) glued(i int) bool {
	key := p.token(i).Key
	if !strings.ContainsAny(key, "-._/") || p.token(i).Shape >= words.Email || p.token(i).Shape == words.Number {
		return false
	}
	terms := p.lex.Terms(words.Scan(strings.NewReplacer("-", " ", ".", " ", "_", " ", "/", " ").Replace(key)))
	return len(terms) > 0 && (terms[0].Is(words.Refusing) || len(terms) > 1 && terms[1].Is(words.Refusing)) && (i == 0 || p.terms[i-1].Is(words.Function) || p.breakAt(i) > words.Space)
}

func (p *parser) mark(first, end int, level Refusal) {
	for j := first; j < end; j++ {
		p.refused[j] = max(p.refused[j], level)
	}
}

// until returns the first term after i at which found holds, or the end of the text.
func (p *parser) until(i int, found func(int) bool) int {
	for j := i + 1; j < min(len(p.terms), i+maxReach); j++ {
		if found(j) {
			return j
		}
	}
	return min(len(p.terms), i+maxReach)
}

func (p *parser) token(i int) *words.Token { return &p.Tokens[p.terms[i].First] }

func (p *parser) gap(i int) string {
	return p.Source[p.Tokens[p.terms[i].First-1].End:p.token(i).Start]
}

func (p *parser) breakAt(i int) words.Break { return p.token(i).Break }

func (p *parser) opensClause(i int) bool {
	return p.breakAt(i) > words.Space || p.terms[i].Is(words.Joining|words.Alternative) && !p.token(i).Quoted
}

func (p *parser) endsClause(i int) bool { return i+1 == len(p.terms) || p.opensClause(i+1) }

func (p *parser) clauseEnd(i int) int { return p.until(i, p.opensClause) }

func (p *parser) sentenceEnd(i int) int {
	return p.until(i, func(j int) bool { return p.breakAt(j) >= words.Stop })
}

func (p *parser) lineStart(i int) int {
	for n := 0; i > 0 && n < maxSentence && !strings.Contains(p.gap(i), "\n"); n++ {
		i--
	}
	return i
}
