package lexical

import (
	"slices"
)

// What follows looks around one term of a sentence, for [parser.step] to tell what it does there.

// clauseEnd returns the last term of the clause that term i is in.
func (p *parser) clauseEnd(i int) int {
	for !p.lastOfClause(i) && !p.terms[i+1].is(Joining) {
		i++
	}
	return i
}

func (p *parser) spare(i int) {
	first := p.subject
	if n := len(p.acts); n > 0 && p.acts[n-1].Firm && p.acts[n-1].Actions != 0 && p.acts[n-1].Start >= p.tokens[p.terms[first].first].Start {
		return // it is only part of a request: "delete the logs that I keep in /tmp"
	}
	for j := p.terms[first].first; j < p.terms[p.clauseEnd(i)].end; j++ {
		p.tokens[j].Spared = true
	}
}

func (p *parser) except(i int) {
	if end := p.clauseEnd(i); end > i {
		p.excepted = append(p.excepted, p.lex.Content(p.source[p.tokens[p.terms[i].end].Start:p.tokens[p.terms[end].end-1].End])...)
	}
}

// savesLook reports whether term i leads from something to look at to a file.
func (p *parser) savesLook(i int) bool {
	if len(p.acts) == 0 || p.lastOfClause(i) {
		return false
	}
	last := p.acts[len(p.acts)-1]
	source := p.terms[i-1].is(Pronoun) || p.tokens[p.terms[i-1].first].Shape > Name // not "insight into sales.csv"
	return last.Firm && !last.Negated && last.Actions == Look && source && p.tokens[p.terms[i].end].Shape == Path
}

// aside returns the scope that a term opens, if any.
func aside(t term) Cue {
	if t.is(Aside) {
		return t.cue & (Aside | Naming)
	}
	return 0
}

// forbids reports whether term i is the "no" of "no deploy" or "no approving".
func (p *parser) forbids(i int) bool {
	return !p.lastOfClause(i) && p.terms[i+1].actions.Writes() != 0 && (p.lastOfClause(i+1) || !p.terms[i+1].plain)
}

// composes reports whether term i says where to put what the agent writes: "summarise it in a comment".
func (p *parser) composes(i int) bool {
	if len(p.acts) == 0 || p.lastOfClause(i) || !p.terms[i+1].is(Indefinite) {
		return false
	}
	last, object := p.acts[len(p.acts)-1], p.object(i)
	verb := slices.IndexFunc(p.terms, func(t term) bool { return p.tokens[t.first].Start == last.Start })
	return last.Firm && !last.Negated && verb >= 0 && p.terms[verb].is(Composing) && p.terms[i].is(Composing|Destination) && len(object) > 0
}

// switches reports whether term i ends a request that has no verb: "lights off".
func (p *parser) switches(i int) bool {
	t := p.terms[i]
	if i <= p.subject || i > p.subject+4 || !t.is(Preposition) || p.lex.State(p.tokens[t.first].Key) == 0 ||
		!p.lastOfClause(i) && !p.terms[i+1].is(Preposition|Joining|Asking|Filler) {
		return false
	}
	return !slices.ContainsFunc(p.terms[p.subject:i], func(o term) bool {
		return o.is(function&^Determiner&^Filler) || o.is(Inversion) && !o.is(Determiner) || o.plain && !o.is(Noun)
	})
}

// nounFollows reports whether term i is followed by "the label" or "about the label".
func (p *parser) nounFollows(i int) bool {
	next := i + 1
	if next < len(p.terms) && p.terms[next].is(Preposition) {
		next++
	}
	return next < len(p.terms) && p.terms[next].is(Determiner) && !p.lastOfClause(i) && len(p.object(i)) > 0
}

func (p *parser) lastOfClause(i int) bool {
	return i == len(p.terms)-1 || p.tokens[p.terms[i].end].pause
}
