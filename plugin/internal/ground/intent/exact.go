package intent

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// An Exact is a deed that cannot be undone, so that only a request for that very thing warrants it.
type Exact struct {
	// Kind names the word lists that say how people ask for it.
	Kind    string `json:"kind"`
	Command string `json:"command"`
	// Targets are what it singles out. A request must name each.
	Targets []string `json:"targets"`
}

// maxExactTurns is how far back a refusal is looked for.
const maxExactTurns = 20

// Demands says how a conversation of n turns bears on an exact deed: [Directly]
// if the latest turn asks for it, [Negated] if it was last refused, or [Unclear].
//
// Where [Weigh] looks for evidence, this looks for doubt. A clause asks for the
// deed only if every word of it is accounted for, since any other word may
// narrow it: "delete the unused imports in src" does not ask to delete src.
func Demands(lex *words.Lexicon, n int, turn func(int) *Turn, deed Exact) Asked {
	m := &matcher{Exact: deed, lex: lex, Phrasing: lex.Phrasing(deed.Kind), names: words.Keys(words.Scan(deed.Command))}
	for i := n - 1; len(m.names) > 0 && i >= max(0, n-maxExactTurns); i-- {
		t := turn(i)
		refuses := func(level Refusal) bool {
			return slices.ContainsFunc(t.Said.Acts, func(a Act) bool { return a.Refusal == level && m.mentions(t.Said, a) })
		}
		switch asked := m.asks(t.Said, false) || t.Reply == Agrees && m.asks(t.Heard, true); {
		case refuses(Sure):
			return Negated
		case asked && i == n-1 && !refuses(Unsure) && !m.takesBack(t.Said):
			return Directly
		case asked:
			return Unclear
		}
	}
	return Unclear
}

type matcher struct {
	Exact
	words.Phrasing
	lex   *words.Lexicon
	names []string // the words of the command
}

// mentions reports whether an act's clause has the words of the deed.
func (m *matcher) mentions(t *Text, a Act) bool {
	said := words.Keys(t.Tokens[a.First:a.End])
	for _, token := range t.Tokens[a.First:a.End] {
		said = append(said, token.Stem) // "without pushing"
	}
	return m.Fits(said, len(m.Targets) > 0)
}

// takesBack reports whether a message hesitates, or spares something that the deed may take.
func (m *matcher) takesBack(t *Text) bool {
	return slices.ContainsFunc(t.Acts, func(a Act) bool { return a.Withdraws }) || t.Corrected > 0 ||
		slices.ContainsFunc(t.Tokens, func(token words.Token) bool {
			return token.Stance != words.Meant && (m.target(token) >= 0 || len(m.Targets) == 0 && (token.Stance == words.Spared || token.Shape > words.Name))
		})
}

// asks reports whether a clause of a message asks for the deed or, in the assistant's, proposes it.
func (m *matcher) asks(t *Text, proposal bool) bool {
	terms := m.lex.Terms(t.Tokens)
	for i, s := range t.Sentences {
		var parts [][]words.Term // divided by commas and by "and"
		for ; len(terms) > 0 && terms[0].First < s.End; terms = terms[1:] {
			term, token := terms[0], t.Tokens[terms[0].First]
			signed := strings.HasSuffix(t.Source[:token.Start], " & ") || strings.HasSuffix(t.Source[:token.Start], " + ")
			if len(parts) == 0 || signed || token.Break == words.Pause || term.Is(words.Joining|words.Aside) || m.Ends(token.Key) && !term.Is(words.Function) {
				parts = append(parts, nil)
			}
			parts[len(parts)-1] = append(parts[len(parts)-1], term)
		}
		unsure := words.Condition | words.Alternative | words.Prohibiting
		if proposal {
			unsure &^= words.Condition // "I can push it if you like"
		} else if s.Asks && s.Cues&words.Asking == 0 {
			continue
		}
		if s.Cues&unsure != 0 || proposal && !slices.ContainsFunc(t.Acts, func(a Act) bool { return a.Sentence == i }) {
			continue
		}
		for j := range parts {
			if m.opens(t, s, parts[j], j == 0, proposal) && m.covers(t, m.clause(t, parts[j:]), proposal) {
				return true
			}
			if !proposal && m.embeds(t, parts[j]) {
				break
			}
		}
	}
	return false
}

const (
	leading  = words.Filler | words.Asking | words.Wanting | words.Joining | words.Agreeing
	linking  = leading | words.Determiner | words.Indefinite | words.Pronoun | words.Preposition
	offering = words.Function&^(words.Refusing|words.Negation|words.Excluding) | words.Offering | words.Aside
)

// opens reports whether a part of a sentence starts with a verb of the deed, as a request.
func (m *matcher) opens(t *Text, s Sentence, part []words.Term, first, proposal bool) bool {
	i := slices.IndexFunc(part, func(term words.Term) bool {
		return m.Opens(t.Tokens[term.First].Key) || !term.Is(leading) && (!proposal || !term.Is(offering))
	})
	if i < 0 {
		return false
	}
	verb, end := part[i].First, part[len(part)-1].End
	token := t.Tokens[verb]
	// A bare command among other sentences may be pasted, and so may a quotation.
	if bare := token.Quoted || token.Key == m.names[0]; !m.Opens(token.Key) && !bare || bare && len(t.Sentences) > 1 && i == 0 || token.Struck {
		return false
	}
	var before *Act
	firm := false
	for k, a := range t.Acts {
		switch {
		case a.First < s.First || a.First >= end:
		case a.First >= verb && (a.Refusal != None || a.Conditional && !proposal):
			return false
		case a.First >= verb:
			firm = firm || a.Firm
		case a.Firm:
			before = &t.Acts[k]
		}
	}
	if firm || proposal {
		return true
	}
	// No list has the verb, as in "commit and force push", so it stands as what came before does.
	negative := words.Refusing | words.Negation
	return s.Cues&negative == 0 && (!token.Item || t.Cues&negative == 0) &&
		(first || s.Cues&(words.Aside|words.Question) == 0 && (before == nil || before.Actions != words.Look))
}

// embeds reports whether the rest of the sentence may go on with what a part only speaks of:
// "a script that will commit, push and deploy", or "summarise this: rebase, and push".
func (m *matcher) embeds(t *Text, part []words.Term) bool {
	n := len(part) - 1
	opener := slices.IndexFunc(part, func(term words.Term) bool { return !term.Is(leading) })
	verb := part[n].Plain || m.lex.Commands(t.Tokens[part[n].First].Key)
	return opener >= 0 && n > opener && verb && part[n-1].Is(words.Toward|words.Inversion|words.Common|words.Aside) && !part[n-1].Is(words.Determiner) ||
		slices.ContainsFunc(part[1:], func(term words.Term) bool { return t.Tokens[term.First].Break == words.Colon })
}

// clause returns the parts up to the next request, or to a reason.
func (m *matcher) clause(t *Text, parts [][]words.Term) [][]words.Term {
	for n := 1; n < len(parts); n++ {
		part := parts[n]
		// What follows "and" may be a further target, but takes nothing away.
		if m.Ends(t.Tokens[part[0].First].Key) || part[0].Is(words.Addition) && part[0].Is(words.Joining) && len(m.Targets) == 0 {
			return parts[:n]
		}
		verb := slices.IndexFunc(part, func(term words.Term) bool { return !term.Is(leading) })
		if verb < 0 || t.Tokens[part[verb].First].Quoted || strings.HasSuffix(t.Source[:t.Tokens[part[verb].First].Start], "--") {
			continue
		}
		at := part[verb].First
		if m.lex.Commands(t.Tokens[at].Key) || slices.ContainsFunc(t.Acts, func(a Act) bool { return a.First == at && a.Firm && a.Refusal == None && m.target(t.Tokens[at]) < 0 }) {
			return parts[:n]
		}
	}
	return parts
}

// covers reports whether a clause has a phrasing of the deed, each of its targets, and nothing else.
func (m *matcher) covers(t *Text, clause [][]words.Term, proposal bool) bool {
	if first := clause[0]; len(first) > 1 && first[0].Is(words.Joining) {
		clause = slices.Concat([][]words.Term{first[1:]}, clause[1:])
	}
	var said []string
	named := make([]bool, len(m.Targets))
	complete := func() bool { return m.Fits(said, len(m.Targets) > 0) && !slices.Contains(named, false) }
	for _, part := range clause {
		foreign, listed := 0, len(clause) > 1
		for _, term := range part {
			if m.Frees(t.Tokens[term.First].Key) && foreign == 0 && complete() {
				return true
			}
			for _, token := range t.Tokens[term.First:term.End] {
				said = append(said, token.Key)
				switch target := m.target(token); {
				case target >= 0:
					for k := range named {
						named[k] = named[k] || m.isFor(token, m.Targets[k])
					}
					listed = false
				case m.Narrows(token.Key, len(m.Targets) > 0):
					return false
				case term.Is(words.Preposition):
					listed = false
				case !term.Is(linking) && !m.lex.Is(token.Key, linking) && (!proposal || !term.Is(offering)) && !m.Has(token.Key) && !slices.ContainsFunc(m.names, func(name string) bool { return m.isFor(token, name) }):
					foreign++
				}
			}
		}
		// In "delete a and b", another call may see to b.
		if foreign > 1 || foreign == 1 && (!listed || len(m.Targets) == 0) {
			return false
		}
	}
	last := clause[len(clause)-1]
	rest := t.Source[t.Tokens[clause[0][0].First].Start:]
	at := strings.Index(rest, m.Command)
	typed := at >= 0 && at < t.Tokens[last[len(last)-1].First].End-t.Tokens[clause[0][0].First].Start
	return typed || complete()
}

// target returns the index of a target that a token names, or -1.
func (m *matcher) target(token words.Token) int {
	return slices.IndexFunc(m.Targets, func(target string) bool { return m.isFor(token, target) })
}

// isFor reports whether a token names a path, a branch or a revision. People say
// "legacy" for src/legacy, "three commits" for HEAD~3, and "the commit" for HEAD~1.
func (m *matcher) isFor(token words.Token, target string) bool {
	target = "/" + path.Clean(strings.ToLower(target))
	if back, ok := strings.CutPrefix(strings.Replace(target, "^", "~", 1), "/head~"); ok {
		if back = cmp.Or(back, "1"); token.Key == back || strconv.Itoa(m.lex.Numbers[token.Key]) == back || back == "1" && m.IsOne(token.Key) {
			return true
		}
	}
	return strings.HasSuffix(target, "/"+strings.Trim(token.Key, "/")) || strings.HasPrefix(target, "/.") && token.Key == target[2:]
}
