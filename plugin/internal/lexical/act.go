package lexical

import "strings"

// Act is something that a sentence asks for, or asks not to be done.
type Act struct {
	Verb
	// Object holds the stems of what the verb acts on. It is empty for "it".
	Object []string
	// Words holds the stems of its whole clause.
	Words      []string
	Start, End int // of its clause, in bytes of the text
	Negated    bool
	// Firm says that the verb stands where a request's verb does. Otherwise
	// it only might be meant: "a branch to fix the bug".
	Firm bool
	// Conditional says that it follows an "if" or an "otherwise".
	Conditional bool
	// Wished says that it has no verb, and asks for a new thing: "I need a branch".
	Wished bool
	// Withdraws says that it takes back all that came before: "never mind".
	Withdraws bool
}

// position says whether a request's verb may come next.
type position uint8

const (
	nowhere position = iota
	maybe            // after "and" or a comma, where a list of things may go on as well
	opening          // at the start of a sentence
	surely           // after "please", "I want to" and the like, in any form of the verb
)

// parser finds the acts of one sentence. It knows no grammar but the order of
// cues, which is why a language can be added as word lists.
type parser struct {
	lex    *Lexicon
	source string
	tokens []Token
	terms  []term
	acts   []Act

	at        position
	scope     Cue // of the question, condition or aside that the words are in
	refusing  bool
	excluding int // how many more tokens a "not" reaches
	seen      Cue
	subject   int // the term where the current clause began
	passive   bool
	corrected int // the byte at which the last correction begins, or -1
}

// parse reads one sentence, and marks the tokens that it excludes.
func (lex *Lexicon) parse(source string, tokens []Token) *parser {
	p := &parser{lex: lex, source: source, tokens: tokens, terms: lex.terms(tokens), at: opening, corrected: -1}
	for i, t := range p.terms {
		if tokens[t.first].pause && i > 0 {
			p.divide(i, false)
			p.scope = 0
		}
		if tokens[t.first].Quoted {
			p.at = nowhere
		} else {
			if t.is(Correction) && p.at != nowhere && p.scope == 0 {
				p.corrected = tokens[t.first].Start
			}
			p.step(i, t)
			p.seen |= t.cue
		}
		if t.is(Preposition) && i > 0 && p.terms[i-1].cue&^Noun == 0 {
			p.excluding = 0 // "not working in acme/shop" excludes no repository
		}
		for j := t.first; j < t.end; j++ {
			tokens[j].Excluded = p.excluding > 0
			p.excluding--
		}
	}
	for i := range p.acts {
		act := &p.acts[i]
		act.Words = append(lex.Content(source[act.Start:act.End]), Stems(source[act.Start:act.End])...)
	}
	return p
}

// divide starts a clause at term i. A refusal goes on through "or", and
// through a list of bare verbs: "don't merge, close or edit it".
func (p *parser) divide(i int, alternative bool) {
	if p.at == nowhere {
		bare := len(p.acts) > 0 && p.acts[len(p.acts)-1].Start == p.tokens[p.terms[i-1].first].Start
		p.refusing = p.refusing && (alternative || bare)
		p.at = maybe
	}
	if !alternative {
		p.excluding = 0
	}
	p.subject, p.passive = i, false
}

func (p *parser) step(i int, t term) {
	heard := p.scope == 0
	switch {
	case t.is(Asking):
		p.at, p.scope, p.refusing, p.excluding = surely, 0, p.refusing && p.at != nowhere, 0
	case t.is(Withdrawal|Refusing) && heard && p.nounFollows(i):
		p.add(i, Act{Verb: Verb{Actions: ^Actions(0)}, Object: p.object(i), Negated: true, Firm: true}) // "skip the label"
		p.at = nowhere
	case t.is(Withdrawal) && p.at != nowhere && heard, t.is(Refusing|Halting) && p.at != nowhere && len(p.acts) == 0 && p.lastOfClause(i):
		p.add(i, Act{Withdraws: true, Firm: true})
		if verb := p.tokens[t.first]; t.end > t.first+1 && p.lex.Is(verb.Key, Halting) { // "cancel that" may need a tool, too
			p.add(i, Act{Verb: Verb{Stem: verb.Stem, Actions: p.lex.ActionsOf(verb.Stem)}, Firm: true})
		}
	case t.is(Refusing) && heard:
		p.at, p.refusing, p.excluding = surely, true, 6
	case t.is(Wanting|Passive) && heard:
		p.at, p.passive = surely, t.is(Passive)
	case t.is(Joining|Alternative) && i > 0:
		p.divide(i, t.is(Alternative))
		p.scope &= Aside
		if t.is(Excluding) {
			p.excluding = 6
		}
	case t.is(Question) || t.is(Inversion) && p.at == opening:
		if p.at != nowhere && heard {
			p.add(i, Act{Verb: Verb{Actions: Look}, Firm: true})
		}
		p.at, p.scope = nowhere, p.scope|Question
	case t.is(Condition):
		p.at, p.scope = nowhere, p.scope|Condition
	case t.is(Excluding) && p.scope&Question == 0:
		p.at, p.excluding = nowhere, 6
	case t.is(Wishing) && heard:
		p.at = nowhere
		act := p.act(i)
		if act.Actions == 0 && i+1 < len(p.terms) && p.terms[i+1].is(Indefinite) {
			act.Stem, act.Wished = "", true
		}
		if act.Actions != 0 || act.Wished {
			p.add(i, act)
		}
	case t.is(Filler|Joining|Correction) && t.actions == 0, p.at == opening && p.tokens[t.first].Shape == Number:
	default:
		p.word(i, t)
		p.at, p.scope = nowhere, p.scope|t.cue&Aside
	}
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

// word decides whether term i is the verb of an act.
func (p *parser) word(i int, t term) {
	if p.scope&(Aside|Question) != 0 || t.actions == 0 && (t.is(function|Aside) || p.tokens[t.first].Shape > Name) {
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
			after.is(Preposition) && t.plain && i+2 < len(p.terms) && p.terms[i+2].is(Pronoun)
	}
	act := p.act(i)
	switch {
	case p.at == surely && (t.actions != 0 || !p.passive && p.tokens[t.first].Shape == Word):
	case p.at != surely && act.Noun && p.isSubject(i):
		return
	case p.at == opening && (t.plain || t.actions == 0 && !after.is(Inversion)):
		act.Firm = t.plain || governs && !p.isSubject(i) && p.tokens[after.first].Shape != Name || after.is(Determiner|Indefinite|Pronoun)
	case p.at == maybe && t.plain && (governs || !act.Noun || after.is(Preposition|Aside) && !after.is(Common)):
	case p.at == maybe && t.actions == 0 && after.is(Determiner|Indefinite|Pronoun):
		act.Firm = false
	case i > 1 && !t.plain && before.is(Pronoun) && p.terms[i-2].is(Light) && p.terms[i-2].actions&Look != 0 && p.lastOfClause(i):
		act.Object = nil // "get it refilled"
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

// isSubject reports whether term i opens a statement: "run 17 in acme/shop is stuck".
func (p *parser) isSubject(i int) bool {
	for j, t := range p.terms[i+1:] {
		if t.actions != 0 && !t.plain && j > 0 && p.tokens[t.first-1].Shape > Name && !p.lastOfClause(i+j) {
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
	for _, next := range p.terms[i+1 : min(len(p.terms), i+4)] {
		if next.is(Preposition | Joining) {
			break
		}
		if t.is(Carrying) && (p.tokens[next.first].Money || next.is(Currency)) {
			act.Actions |= Pay // "send Bob $20"
		}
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
