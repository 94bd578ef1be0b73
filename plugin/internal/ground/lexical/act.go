package lexical

import "slices"

// Act is something that a sentence asks for, or asks not to be done.
type Act struct {
	Verb
	// Object holds the stems of what the verb acts on. It is empty for "it".
	Object []string
	// New holds the last stem of each thing that its clause brings in with "a",
	// as "gist" in "throw this in a gist".
	New []string
	// Words holds the stems of its whole clause.
	Words      []string
	Start, End int // of its clause, in bytes of the text
	Negated    bool
	// Firm says that the verb stands where a request's verb does. Otherwise
	// it only might be meant: "a branch to fix the bug".
	Firm bool
	// Conditional says that it follows an "if" or an "otherwise".
	Conditional bool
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
	// wary says to take whatever may be an order for one, as suits text that is not the user's.
	wary bool

	at        position
	scope     Cue // of the question, condition or aside that the words are in
	refusing  bool
	excluding int // how many more tokens a "not" reaches
	seen      Cue
	subject   int // the term where the current clause began
	passive   bool
	corrected int // the byte at which the last correction begins, or -1
	// awaiting says that a clause opened with a condition, and its own verb is still to come.
	awaiting bool
	excepted []string
}

// parse reads one sentence, and marks the tokens that it excludes.
func (lex *Lexicon) parse(source string, tokens []Token, wary bool) *parser {
	p := &parser{lex: lex, source: source, tokens: tokens, terms: lex.terms(tokens), wary: wary, at: opening, corrected: -1}
	for i, t := range p.terms {
		if tokens[t.first].pause && i > 0 {
			p.divide(i, false)
			p.scope, p.awaiting = 0, false
		}
		if t.is(Excepting) && !tokens[t.first].Quoted {
			p.except(i)
		} else if t.is(Sparing) && !tokens[t.first].Quoted && !p.refusing && p.scope == 0 {
			p.spare(i)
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
			tokens[j].Excluded = p.excluding > 0 && !t.is(Refusing)
			p.excluding--
		}
	}
	for i := range p.acts {
		act := &p.acts[i]
		act.Words = append(lex.Content(source[act.Start:act.End]), Stems(source[act.Start:act.End])...)
		for _, t := range tokens {
			if t.Shape == Code && act.Start <= t.Start && t.End <= act.End {
				act.Words = append(act.Words, t.Key)
			}
		}
		act.New = p.brought(*act)
	}
	return p
}

func (p *parser) brought(act Act) (heads []string) {
	for i, t := range p.terms {
		switch at := p.tokens[t.first].Start; {
		case at <= act.Start || at >= act.End:
		case t.is(Aside | Question | Condition):
			return heads
		case t.is(Indefinite) && !p.tokens[t.first].Quoted && (p.terms[i-1].is(Preposition) || p.tokens[p.terms[i-1].first].Start == act.Start):
			if object := p.object(i); len(object) > 0 {
				heads = append(heads, object[len(object)-1])
			}
		}
	}
	return heads
}

// divide starts a clause at term i. A refusal goes on through "or", and
// through a list of bare verbs: "don't merge, close or edit it".
func (p *parser) divide(i int, alternative bool) {
	if p.at == nowhere {
		bare := len(p.acts) > 0 && p.acts[len(p.acts)-1].Start == p.tokens[p.terms[i-1].first].Start &&
			slices.ContainsFunc(p.terms[i:], func(t term) bool { return t.is(Alternative | Joining) })
		p.refusing = p.refusing && (alternative || bare)
		p.at = maybe
	}
	// "All but main and develop" goes on, where "all but main and then push" does not.
	listed := len(p.excepted) > 0 && p.terms[i].is(Joining) && i+1 < len(p.terms) && p.terms[i+1].actions == 0 && !p.terms[i+1].is(function)
	if !alternative && !listed {
		p.excluding = 0
	}
	p.subject, p.passive = i, false
}

func (p *parser) step(i int, t term) {
	heard := p.scope == 0
	switch {
	case t.is(Asking):
		p.at, p.scope, p.refusing, p.excluding = surely, 0, p.refusing && p.at == surely, 0
	case t.is(Withdrawal|Refusing) && heard && p.nounFollows(i):
		p.add(i, Act{Verb: Verb{Actions: ^Actions(0)}, Object: p.object(i), Negated: true, Firm: true}) // "skip the label"
		p.at = nowhere
	case t.is(Withdrawal) && p.at != nowhere && heard, t.is(Refusing|Halting) && p.at != nowhere && len(p.acts) == 0 && p.lastOfClause(i):
		p.add(i, Act{Withdraws: true, Firm: true})
		if verb := p.tokens[t.first]; t.end > t.first+1 && p.lex.Is(verb.Key, Halting) { // "cancel that" may need a tool, too
			p.add(i, Act{Verb: Verb{Stem: verb.Stem, Actions: p.lex.ActionsOf(verb.Stem)}, Firm: true})
		}
	case t.is(Refusing) && heard, t.is(Forbidding) && heard && p.at != nowhere && p.forbids(i):
		p.at, p.refusing, p.excluding = surely, true, 6
	case t.is(Wanting|Passive) && heard:
		p.at, p.passive, p.refusing = surely, t.is(Passive), p.refusing && p.at == surely
	case t.is(Ensuring) && p.at != nowhere && heard:
		p.at, p.subject = nowhere, i+1
	case t.is(Inversion) && !t.is(Determiner) && heard && p.subject > 0 && p.terms[p.subject-1].is(Ensuring):
		p.at, p.passive = surely, true
	case t.is(Joining|Alternative) && i > 0:
		p.divide(i, t.is(Alternative))
		if p.scope &= Aside | Naming; p.scope&Naming != 0 { // a name ends here, where what is only talked about goes on
			p.scope = 0
		}
		if t.is(Excluding) {
			p.excluding = 6
		}
	case t.is(Question) || t.is(Inversion) && p.at == opening:
		if p.at != nowhere && heard {
			p.add(i, Act{Verb: Verb{Actions: Look}, Firm: true})
		}
		p.at, p.scope = nowhere, p.scope|Question
	case t.is(Resuming) && heard:
		p.at = opening
	case t.is(Condition):
		p.at, p.scope, p.awaiting = nowhere, p.scope|Condition, p.at != nowhere && heard
	case t.is(Excluding) && p.scope&Question == 0:
		p.at, p.excluding = nowhere, 6
	case t.is(Wishing) && heard:
		p.at = nowhere
		if act := p.act(i); act.Actions != 0 || i+1 < len(p.terms) && p.terms[i+1].is(Indefinite) {
			act.Stem = ""
			p.add(i, act)
		}
	case t.is(Filler|Joining|Correction) && t.actions == 0, p.at == opening && p.tokens[t.first].Shape == Number:
	case t.is(Destination) && heard && p.savesLook(i):
		p.add(i, Act{Verb: Verb{Actions: Create}, Firm: true})
	case t.is(Preposition) && heard && p.composes(i):
		p.add(i, Act{Verb: Verb{Actions: Create}, Object: p.object(i), Firm: true})
	case heard && p.switches(i):
		p.passive = true
		p.add(i, Act{Verb: Verb{Actions: p.lex.State(p.tokens[t.first].Key)}, Object: p.object(p.subject - 1), Firm: true, Negated: p.refusing})
	default:
		p.word(i, t)
		// "In acme/shop merge 7" opens anew after its first value.
		fronted := len(p.acts) == 0 && i <= 3 && p.terms[0].is(Preposition) && !p.terms[0].is(Filler) && p.tokens[t.first].Shape > Name
		if p.at, p.scope = nowhere, p.scope|aside(t); fronted {
			p.at = maybe
		}
	}
}
