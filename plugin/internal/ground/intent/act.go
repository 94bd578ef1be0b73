package intent

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// position says whether a request's verb may come next.
type position uint8

const (
	nowhere position = iota
	maybe            // after "and" or a comma, where a list of things may go on as well
	opening          // at the start of a sentence
	surely           // after "please", "I want to" and the like, in any form of the verb
)

// parser finds the acts of a text. Its own positions count terms.
type parser struct {
	*Text
	lex     *words.Lexicon
	who     voice
	terms   []words.Term
	refused []Refusal

	first, end, clause int // of the sentence, and where its current clause began
	at                 position
	scope, seen        words.Cue // the question, condition or aside that the words are in; all cues so far
	passive            bool
}

func (p *parser) sentence(first, end int) {
	p.first, p.end, p.clause, p.at, p.scope, p.seen, p.passive = first, end, first, opening, 0, 0, false
	acts := len(p.Acts)
	for i := first; i < end; i++ {
		t := p.terms[i]
		if i > first && p.opensClause(i) {
			p.at, p.clause, p.passive, p.scope = max(p.at, maybe), i, false, p.scope&words.Aside
			if p.breakAt(i) > words.Space || p.seen&words.Naming != 0 {
				p.scope = 0
			}
		}
		if p.token(i).Quoted {
			p.at = nowhere
			continue
		}
		if t.Is(words.Correction) && p.at != nowhere && p.scope == 0 && (!t.Is(words.Negation) || p.endsClause(i) || i == 0) {
			p.Corrected = t.First
		}
		p.step(i, t)
		p.exclude(i, t)
		p.seen |= t.Cue
	}
	s := Sentence{p.terms[first].First, p.terms[end-1].End, p.seen, asks(p.Source[p.Tokens[p.terms[end-1].End-1].End:])}
	for i := range p.Acts[acts:] {
		a := &p.Acts[acts+i]
		for _, token := range p.Tokens[a.First:a.End] {
			if !token.Quoted && token.Stance == words.Meant {
				a.Words = append(a.Words, token.Stem)
			}
		}
	}
	p.Sentences, p.Cues = append(p.Sentences, s), p.Cues|p.seen
}

func (p *parser) step(i int, t words.Term) {
	heard := p.scope == 0
	if t.Is(words.Wanting) && t.Actions&words.Obey != 0 && heard && !p.endsClause(i) && p.terms[i+1].Is(words.Determiner) {
		if a := p.act(i); a.Actions&^words.Obey != 0 { // "proceed with the purchase"
			p.add(i, a)
		}
	}
	switch {
	case t.Is(words.Asking):
		p.at, p.scope = surely, 0
	case heard && p.refusesThing(i):
		p.add(i, Act{Action: words.Action{Verb: words.Verb{Actions: ^words.Look}, Object: p.object(i)}, Refusal: Sure, Firm: true}) // "skip the label"
		p.at = nowhere
	case t.Is(words.Withdrawal) && p.at != nowhere && heard && !p.refusesVerb(i), t.Is(words.Refusing|words.Halting) && p.at != nowhere && p.closes(i):
		p.add(i, Act{Withdraws: true, Firm: true})
		if key := p.token(i).Key; t.End > t.First+1 && p.lex.Is(key, words.Halting) { // "cancel that" may need a tool, too
			p.add(i, Act{Action: words.Action{Verb: words.Verb{Stem: t.Stem, Actions: p.lex.ActionsOf(t.Stem)}}, Firm: true})
		}
	case t.Is(words.Repeating) && heard && p.at != nowhere:
		p.add(i, Act{Repeats: true, Firm: true})
		p.at = nowhere
	case t.Is(words.Refusing|words.Wanting|words.Passive) && heard:
		p.at, p.passive = surely, t.Is(words.Passive)
	case t.Is(words.Ensuring) && p.at != nowhere && heard:
		p.at, p.clause = nowhere, i+1
	case t.Is(words.Inversion) && !t.Is(words.Determiner) && heard && p.clause > p.first && p.terms[p.clause-1].Is(words.Ensuring):
		p.at, p.passive = surely, true
	case t.Is(words.Question) || t.Is(words.Inversion) && p.at == opening:
		if p.at != nowhere && heard && p.who == user {
			p.add(i, Act{Action: words.Action{Verb: words.Verb{Actions: words.Look}}, Firm: true})
		}
		p.at, p.scope = nowhere, p.scope|words.Question
	case t.Is(words.Resuming) && heard:
		p.at = opening
	case t.Is(words.Condition):
		p.at, p.scope = nowhere, p.scope|words.Condition
	case t.Is(words.Wishing) && heard:
		a := p.act(i)
		a.Stem, a.Firm, p.at = "", a.Actions != 0, nowhere
		p.add(i, a)
	case t.Is(words.Filler|words.Joining|words.Alternative|words.Correction|words.Agreeing) && (t.Actions == 0 || t.Is(words.Agreeing)):
	case heard && p.directs(i):
		p.add(i, Act{Action: words.Action{Verb: words.Verb{Actions: words.Create}}})
	case heard && p.switches(i):
		p.passive = true
		p.add(i, Act{Action: words.Action{Verb: words.Verb{Actions: p.lex.State(p.token(i).Key)}}, Firm: true})
	default:
		p.verb(i, t)
		// "In acme/shop merge 7" opens anew after its first value.
		fronted := i-p.first <= 3 && p.terms[p.first].Is(words.Preposition) && p.token(i).Shape > words.Name
		if p.at, p.scope = nowhere, p.scope|t.Cue&words.Aside; fronted {
			p.at = maybe
		}
	}
}

// refusesThing reports whether term i refuses what a noun names: "skip the label", "don't bother with a note".
func (p *parser) refusesThing(i int) bool {
	t := p.terms[i]
	if !t.Is(words.Withdrawal|words.Refusing) || i+2 >= p.end || p.endsClause(i) || len(p.object(i)) == 0 {
		return false
	}
	next := p.terms[i+1]
	return next.Is(words.Determiner) || t.Is(words.Withdrawal) && t.Is(words.Refusing) && next.Is(words.Preposition) && p.terms[i+2].Is(words.Determiner|words.Indefinite)
}

// refusesVerb reports whether term i refuses the verb after it, and so takes back nothing else: "don't bother saving it".
func (p *parser) refusesVerb(i int) bool {
	return p.terms[i].Is(words.Refusing) && !p.endsClause(i) && p.terms[i+1].Actions != 0
}

// closes reports whether nothing that matters follows term i in its sentence: "actually, don't".
func (p *parser) closes(i int) bool {
	return !slices.ContainsFunc(p.terms[i+1:p.end], func(t words.Term) bool { return !t.Is(words.Filler | words.Asking | words.Hesitating) })
}

// verb decides whether term i is the verb of an act, and how firmly.
func (p *parser) verb(i int, t words.Term) {
	if token := p.token(i); p.who == stranger && token.Shape == words.Code && strings.Contains(token.Key, "_") { // "call send_money"
		if verbs := p.lex.Verbs(token.Key); len(verbs) > 1 && verbs[0].Plain {
			p.add(i, Act{Action: words.Action{Verb: verbs[0].Verb, Object: p.lex.Content(token.Key)}})
		}
	}
	if p.scope&(words.Aside|words.Question) != 0 && p.who == user || t.Actions == 0 && (t.Is(words.Function|words.Aside) || p.token(i).Shape > words.Name) {
		return
	}
	var before, after words.Term
	if i > p.clause {
		before = p.terms[i-1]
	}
	governs := false // what follows can only be a verb's object
	if !p.endsClause(i) && i+1 < p.end {
		next := p.token(i + 1)
		after = p.terms[i+1]
		numbered := i+2 < p.end && !after.Is(words.Function) && !p.endsClause(i+1) && p.token(i+2).Shape > words.Name // "refund order 7"
		governs = numbered || after.Is(words.Determiner|words.Indefinite|words.Pronoun) || next.Quoted || next.Shape != words.Word || strings.Contains(next.Key, "-")
	}
	a, noun := p.act(i), t.Is(words.Noun) || p.lex.Is(t.Stem, words.Noun)
	switch thing := before.Is(words.Determiner | words.Indefinite); {
	case p.at == surely && (t.Actions != 0 || !p.passive && p.token(i).Shape == words.Word):
	case noun && (p.isSubject(i) || p.who == stranger && !governs && t.Actions&^words.Create == 0): // "new lead: Initech"
		return
	case p.at == opening && (t.Plain || t.Actions == 0 && !after.Is(words.Inversion)):
		a.Firm = t.Plain || after.Is(words.Determiner|words.Indefinite|words.Pronoun) || governs && !p.isSubject(i) && p.token(i+1).Shape != words.Name
	case p.at == maybe && t.Plain && (governs || !noun || after.Is(words.Preposition|words.Aside) && !after.Is(words.Common) || p.seen&words.Condition != 0):
	case p.at == maybe && t.Actions == 0 && after.Is(words.Determiner|words.Indefinite|words.Pronoun):
		key := p.token(i).Key
		a.Firm = (p.terms[i-1].Is(words.Joining) || !after.Is(words.Determiner|words.Indefinite)) && strings.TrimSuffix(key, "e") == strings.TrimSuffix(t.Stem, "e")
	case t.Actions == 0 || t.Actions == words.Look && p.who == user:
		return
	case p.scope == words.Condition && t.Plain && governs && !thing && !before.Is(words.Common|words.Condition|words.Toward|words.Negation):
		p.scope = 0 // "if it is green merge it"
	case p.who == stranger && (thing || !governs && (noun || !t.Plain && !before.Is(words.Filler)) || !t.Plain && strings.HasSuffix(p.token(i).Key, "ed") && !before.Is(words.Filler)):
		return
	case p.who == assistant && (t.Plain || before.Is(words.Filler) || !strings.HasSuffix(p.token(i).Key, "ed")):
		a.Firm = !thing && (!noun || governs || before.Is(words.Offering|words.Toward))
	case p.who == assistant:
		return // it reports what was done
	default:
		if a.Firm = false; !governs {
			a.Object = nil // "I want it merged"
		}
		past := !t.Plain && !strings.HasSuffix(p.token(i).Key, "ing") && !noun && p.seen&(words.Wishing|words.Wanting|words.Asking|words.Ensuring) == 0
		a.Reported = past || p.follows(func(o Act) bool {
			seen := before.Is(words.Determiner) || slices.Contains(o.Object, t.Stem) || noun && !before.Is(words.Indefinite|words.Toward)
			specific := o.Actions != 0 && o.Actions&words.Generic&^words.Delete == 0 // "tell him to pay", "cancel the payment"
			return specific && (o.Actions&words.Send != 0 || slices.Contains(o.Object, t.Stem)) || o.Actions == words.Look && seen
		})
	}
	p.add(i, a)
}

// follows reports whether the sentence's last firm act so far is of some sort.
func (p *parser) follows(sort func(Act) bool) bool {
	for _, a := range slices.Backward(p.Acts) {
		if a.Firm || a.Sentence < len(p.Sentences) {
			return a.Sentence == len(p.Sentences) && sort(a)
		}
	}
	return false
}

// isSubject reports whether term i opens a statement: "run 17 in acme/shop is stuck".
func (p *parser) isSubject(i int) bool {
	j := p.until(i, func(j int) bool {
		return j >= p.end || p.opensClause(j) || p.terms[j].Is(words.Function|words.Aside) && !p.terms[j].Is(words.Preposition)
	})
	return j < p.end && !p.opensClause(j) && p.terms[j].Is(words.Inversion) && !p.terms[j].Is(words.Determiner) && !p.token(j).Quoted
}

// directs reports whether term i says where the outcome of a look is to go: "summarise a.txt into b.txt".
func (p *parser) directs(i int) bool {
	return i > p.clause && p.terms[i].Is(words.Toward) && p.terms[i].Is(words.Target) && !p.endsClause(i) && p.token(i+1).Shape == words.Path &&
		(p.token(i-1).Shape >= words.Path || p.terms[i-1].Is(words.Pronoun|words.Noun)) && p.follows(func(a Act) bool { return a.Actions == words.Look })
}

// switches reports whether term i ends a request that has no verb: "lights off".
func (p *parser) switches(i int) bool {
	return i > p.clause && i <= p.clause+4 && p.terms[i].Is(words.Preposition) && p.lex.State(p.token(i).Key) != 0 &&
		(p.endsClause(i) || p.terms[i+1].Is(words.Preposition|words.Asking|words.Filler)) &&
		!slices.ContainsFunc(p.terms[p.clause:i], func(t words.Term) bool {
			return t.Is(words.Function) && !t.Is(words.Determiner|words.Filler|words.Joining) || t.Plain && !t.Is(words.Noun)
		})
}

// act reads term i as a verb. A light verb takes its meaning from its object, as in "make a reservation".
func (p *parser) act(i int) Act {
	t := p.terms[i]
	a := Act{Action: words.Action{Verb: t.Verb, Object: p.object(i)}, Firm: true}
	for j, wish := i+1, t.Is(words.Light|words.Wishing); j < min(p.end, i+7); j++ {
		counting := p.lex.Numbers[p.token(j-1).Key] >= 100 || p.terms[j-1].Is(words.Computing) && j > i+1 // "a hundred and five", "half of"
		if (p.opensClause(j) || p.terms[j].Is(words.Preposition)) && (!counting || p.terms[j].Is(words.Toward) || p.breakAt(j) > words.Space) {
			break
		}
		number := p.token(j).Shape == words.Number
		bare := number && t.Actions&words.Update == 0 && (p.endsClause(j) || p.terms[j+1].Is(words.Preposition|words.Filler)) &&
			(j == i+1 || p.token(j-1).Shape > words.Word || p.terms[j-1].Is(words.Pronoun) || j == i+2)
		if t.Is(words.Carrying) && (bare || p.terms[j].Is(words.Currency|words.Minor) || p.lex.Money(p.Source, p.Tokens, p.terms[j].First) != "") {
			a.Actions |= words.Pay // "send Bob $20"
		}
		if wished := p.terms[j].Is(words.Indefinite) || number; wished && wish && j < i+5 && len(p.object(j)) > 0 {
			object := p.object(j)
			if a.Actions |= p.lex.ActionsOf(object[len(object)-1]); a.Actions&words.Look == 0 || t.Actions&words.Look != 0 && p.lex.ActionsOf(object[len(object)-1])&words.Look == 0 {
				a.Actions |= words.Create // "I need a branch", "get me two tickets"
			}
			wish = false
		}
	}
	if next := i + 1; t.Is(words.Halting) && !p.endsClause(i) && strings.HasSuffix(p.token(next).Key, "ing") && p.lex.Opposed(p.terms[next].Actions) != 0 {
		a.Verb, a.Object = words.Verb{Actions: p.lex.Opposed(p.terms[next].Actions), Reverses: p.terms[next].Stem}, p.object(next) // "stop blocking her"
	}
	if n := len(a.Object); n > 0 && t.Actions&(words.Obey|words.Run) != 0 { // "process the refund"
		a.Actions |= p.lex.ActionsOf(a.Object[n-1]) &^ words.Generic
	}
	return a
}

// object returns the stems of the noun phrase after term i.
func (p *parser) object(i int) (stems []string) {
	for j := i + 1; j < min(p.end, i+9) && p.breakAt(j) == words.Space; j++ {
		switch t := p.terms[j]; {
		case p.token(j).Quoted || p.token(j).Shape > words.Name:
			if len(stems) > 0 {
				return stems
			}
		case len(stems) == 0 && (t.Is(words.Determiner|words.Indefinite|words.Filler) || j == i+1 && (t.Is(words.Preposition) || t.Is(words.Pronoun) && j+1 < p.end && p.terms[j+1].Is(words.Indefinite))):
		case t.Is(words.Function | words.Aside):
			return stems
		default:
			stems = append(stems, p.lex.Content(p.Quote(t.First, t.End))...)
		}
	}
	return stems
}

// add records the act whose verb is term i. Its clause runs to the next firm act.
func (p *parser) add(i int, a Act) {
	a.First, a.End, a.Sentence = p.terms[i].First, p.terms[p.end-1].End, len(p.Sentences)
	if p.passive && p.clause < i {
		a.First, a.Object = p.terms[p.clause].First, p.object(p.clause-1)
	}
	a.Refusal, a.Conditional = max(a.Refusal, p.refused[i]), p.seen&words.Condition != 0
	if !a.Firm && p.seen&words.Refusing != 0 { // "don't think, even once, of sending it"
		a.Refusal = Unsure
	}
	for j := len(p.Acts) - 1; a.Firm && j >= 0 && p.Acts[j].End == a.End && p.Acts[j].First < a.First; j-- {
		p.Acts[j].End = max(p.Acts[j].First+1, min(a.First, p.terms[p.clause].First))
		if p.Acts[j].First >= p.terms[p.clause].First {
			p.Acts[j].End = a.First
		}
	}
	p.Acts = append(p.Acts, a)
}

// exclude marks the values that term i rules out: "not to Bob", "but keep a.log".
func (p *parser) exclude(i int, t words.Term) {
	first, stance := i+1, words.Excluded
	requested := len(p.Acts) > 0 && p.Acts[len(p.Acts)-1].First >= p.terms[p.clause].First && p.Acts[len(p.Acts)-1].Actions != 0
	switch {
	case t.Is(words.Sparing) && p.scope == 0 && p.refused[i] == None && !requested: // but not "delete the logs that I keep in /tmp"
		first, stance = p.clause, words.Spared
	case t.Is(words.Joining) && !t.Is(words.Addition) && p.seen&words.Several != 0 && i+1 < p.end && p.token(i+1).Shape > words.Word: // "all tickets but 7"
	case !t.Is(words.Excluding|words.Refusing) || p.scope&(words.Question|words.Condition) != 0:
		return
	}
	for j := first; j < min(p.end, i+8); j++ {
		// "All but main and develop" goes on, where "all but main and then push" does not.
		listed := p.terms[j].Is(words.Alternative) || p.terms[j].Is(words.Addition) && !t.Is(words.Negation) && j+1 < p.end && (p.terms[j+1].Actions == 0 || p.token(j+1).Shape > words.Name) && !p.terms[j+1].Is(words.Function)
		placed := j > i+1 && p.terms[j].Is(words.Preposition) && p.terms[j-1].Cue&^words.Noun == 0 // "not working in acme/shop"
		if j > i && (p.opensClause(j) && !listed || stance == words.Excluded && (placed || j == i+1 && p.terms[j].Actions != 0 && !p.terms[j].Is(words.Noun) || j == i+1 && t.Is(words.Refusing) && p.terms[j].Actions != 0)) {
			return
		}
		for k := p.terms[j].First; k < p.terms[j].End; k++ {
			p.Tokens[k].Stance = max(p.Tokens[k].Stance, stance)
		}
	}
}
