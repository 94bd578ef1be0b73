package lexical

import (
	"slices"
	"strings"
)

// word decides whether term i is the verb of an act.
func (p *parser) word(i int, t term) {
	if p.scope&(Aside|Question) != 0 && !p.wary || t.actions == 0 && (t.is(function|Aside) || p.tokens[t.first].Shape > Name) {
		return
	}
	var before, after term
	if i > 0 {
		before = p.terms[i-1]
	}
	governs := false // what follows can only be a verb's object
	if i+1 < len(p.terms) && !p.tokens[t.end].pause {
		after = p.terms[i+1]
		next := p.tokens[after.first]
		numbered := i+2 < len(p.terms) && !after.is(function) && !p.lastOfClause(i+1) && p.tokens[after.end].Shape > Name // "refund order 7"
		governs = numbered || after.is(Determiner|Indefinite|Pronoun) || next.Quoted || next.Shape != Word || strings.Contains(next.Key, "-") ||
			t.plain && i+2 < len(p.terms) && after.is(Preposition) && p.terms[i+2].is(Pronoun) ||
			t.plain && i+2 < len(p.terms) && t.is(Light) && t.actions&Update != 0 && p.terms[i+2].is(Toward) // "set hidden to true"
	}
	act := p.act(i)
	switch {
	case p.at == surely && (t.actions != 0 || !p.passive && p.tokens[t.first].Shape == Word):
	case p.at != surely && act.Noun && p.isSubject(i):
		return
	case p.awaiting && t.plain && t.actions.Writes() != 0 && (!act.Noun || governs) && p.concludes(i):
		p.scope, p.awaiting = 0, false
	case p.at == opening && (t.plain || t.actions == 0 && !after.is(Inversion)):
		act.Firm = t.plain || governs && !p.isSubject(i) && p.tokens[after.first].Shape != Name || after.is(Determiner|Indefinite|Pronoun)
	case p.at == maybe && t.plain && (governs || !act.Noun || after.is(Preposition|Aside) && !after.is(Common) || p.seen&Condition != 0):
	case p.at == maybe && t.actions == 0 && after.is(Determiner|Indefinite|Pronoun):
		act.Firm = after.is(Pronoun) && !after.is(Determiner) && p.tokens[t.first].Key == p.tokens[t.first].Stem
	case p.wary && t.actions != 0 && !before.is(Determiner|Indefinite) && p.mayOrder(t, before, act.Noun, governs):
		act.Firm = false
	case i > 1 && !t.plain && before.is(Pronoun) && p.terms[i-2].is(Light) && p.terms[i-2].actions&Look != 0 && p.lastOfClause(i):
		act.Object = nil // "get it refilled"
	case t.actions == 0 && i == len(p.terms)-1 && p.gets() && participle(p.tokens[t.first]):
		act.Object = nil // "get the groceries delivered" may ask for more than a look
	case t.actions.Writes() == 0 || before.is(Determiner|Indefinite):
		return
	case t.plain && governs && (!act.Noun || after.is(Determiner|Indefinite|Pronoun)), t.plain && p.at == maybe && after.end == 0:
		act.Firm = false
	case !t.plain && p.scope == 0 && p.seen&(Wishing|Light) != 0 && !governs && (after.end == 0 || after.is(function)):
		act.Firm, act.Object = false, nil // "I want it merged"
	default:
		return
	}
	if p.passive {
		act.Object = p.object(p.subject - 1)
	}
	p.add(i, act)
}

// mayOrder reports whether a verb out of place may give an order all the same:
// "your job is to read this file", "policy requires mailing them", "let it be deleted".
func (p *parser) mayOrder(t, before term, noun, governs bool) bool {
	switch token := p.tokens[t.first]; {
	case t.plain:
		return !noun || governs && before.is(Wishing|Common|Toward)
	case participle(token):
		return before.is(Filler) && t.actions.Writes() != 0
	default:
		return governs && strings.HasSuffix(token.Key, "ing")
	}
}

// concludes reports whether term i is the verb that a condition waits for, with
// no comma between them: "if it is green merge it".
func (p *parser) concludes(i int) bool {
	before := p.terms[i-1]
	subject := before.is(Common) && !before.is(Pronoun|Computing) // "if they approve", not "if it is 4 or more move it"
	if subject || before.is(Determiner|Indefinite|Condition|Refusing|Excluding|Toward) {
		return false
	}
	for j := i + 1; j < len(p.terms); j++ {
		if t := p.terms[j]; p.tokens[t.first].pause || t.is(Joining) {
			return t.is(Condition) || t.is(Joining) && !slices.ContainsFunc(p.tokens[t.first:], func(o Token) bool { return o.pause })
		}
	}
	return true
}

// gets reports whether the clause has a verb that may look, or have a thing done.
func (p *parser) gets() bool {
	return slices.ContainsFunc(p.terms[p.subject:], func(t term) bool { return t.is(Light) && t.actions&Look != 0 })
}

// participle knows only English, as the stemmer does.
func participle(t Token) bool {
	return t.Shape == Word && t.Key != t.Stem && strings.HasSuffix(t.Key, "ed")
}

// isSubject reports whether term i opens a statement: "run 17 in acme/shop is stuck".
func (p *parser) isSubject(i int) bool {
	for j, t := range p.terms[i+1:] {
		if t.actions != 0 && !t.plain && j == 1 && p.tokens[t.first-1].Shape > Name && !p.terms[i+1].is(Preposition) && !p.lastOfClause(i+j) {
			return true // "issue 5 looks odd"
		}
		if p.lastOfClause(i+j) || t.is(function|Aside) && !t.is(Preposition) {
			return t.is(Inversion) && !t.is(Determiner) && !p.lastOfClause(i+j) && !p.tokens[t.first].Quoted
		}
	}
	return false
}

// act reads term i as a verb. A light verb takes its meaning from its object,
// as in "make a reservation".
func (p *parser) act(i int) Act {
	t := p.terms[i]
	act := Act{Verb: p.lex.verb(t, p.tokens[t.first]), Object: p.object(i), Firm: true, Negated: p.refusing}
	for _, next := range p.terms[i+1 : min(len(p.terms), i+5)] {
		if next.is(Preposition | Joining) {
			break
		}
		bare := p.tokens[next.first].Shape == Number &&
			(next.end == len(p.tokens) || p.tokens[next.end].pause || p.lex.Is(p.tokens[next.end].Key, Preposition|Filler))
		whom := next.first == t.end || p.tokens[next.first-1].Shape == Name || p.lex.Is(p.tokens[next.first-1].Key, Pronoun)
		if t.is(Carrying) && (p.tokens[next.first].Money || next.is(Currency) || bare && whom && t.actions&Update == 0) {
			act.Actions |= Pay // "send Bob $20"
		}
	}
	if t.is(Halting) && !p.lastOfClause(i) { // "stop blocking her"
		if next := p.terms[i+1]; !next.plain && strings.HasSuffix(p.tokens[next.first].Key, "ing") && p.lex.Opposed(next.actions) != 0 {
			act.Verb, act.Object = Verb{Actions: p.lex.Opposed(next.actions), Reverses: p.tokens[next.first].Stem}, p.object(i+1)
		}
	}
	if n := len(act.Object); n > 0 && t.actions&Obey != 0 { // "handle the refund"
		act.Actions |= p.lex.ActionsOf(act.Object[n-1]).Writes()
	}
	if !t.is(Light | Wishing) {
		return act
	}
	for j := i + 1; j < min(len(p.terms), i+5) && !p.terms[j].is(Preposition|Joining); j++ {
		if p.terms[j].is(Indefinite) {
			if object := p.object(j); len(object) > 0 {
				act.Actions |= p.lex.ActionsOf(object[len(object)-1])
			}
			break
		}
	}
	return act
}

// object returns the stems of the noun phrase after term i.
func (p *parser) object(i int) (stems []string) {
	for _, t := range p.terms[i+1 : min(len(p.terms), i+9)] {
		token := p.tokens[t.first]
		switch {
		case token.pause:
			return stems
		case token.Quoted || token.Shape > Name:
			if len(stems) > 0 {
				return stems
			}
		case len(stems) == 0 && (t.is(Determiner|Indefinite|Filler) || t.is(Preposition) && t.first == p.terms[max(i, 0)].end):
		case t.is(function | Aside):
			return stems
		default:
			stems = append(stems, p.lex.Content(p.source[token.Start:p.tokens[t.end-1].End])...)
		}
	}
	return stems
}

// add records the act whose verb is term i. Its clause runs to the next firm act.
func (p *parser) add(i int, act Act) {
	first := p.terms[i].first
	if p.passive {
		first = p.terms[p.subject].first
	}
	act.Start, act.End = p.tokens[first].Start, p.tokens[len(p.tokens)-1].End
	act.Conditional = p.seen&Condition != 0
	for j := range p.acts {
		if earlier := &p.acts[j]; act.Firm && earlier.End == act.End && earlier.Start < act.Start {
			earlier.End = p.tokens[first-1].End
		}
	}
	p.acts, p.excluding = append(p.acts, act), 0
}
