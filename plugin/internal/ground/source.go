package ground

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// source is a file, page or record that the user pointed to.
type source struct {
	// anchors are the keys by which the user named it. A record must have them all.
	anchors []string
	// obeyed says that the user asked to do what it says.
	obeyed bool
	// details says that the user sent the agent there for values of any kind,
	// and kinds for which ones in particular: "her address is on her site".
	details bool
	kinds   []lexical.Kind
	// words are the stems of the sentence that names it, and phrase its keys.
	words  []string
	phrase string
}

func sourcesIn(lex *lexical.Lexicon, t *turn) (sources []source) {
	for i, s := range t.Sentences {
		if slices.ContainsFunc(s.Acts, func(a lexical.Act) bool { return a.Negated }) {
			continue
		}
		phrase := " " + lexical.Join(s.Tokens) + " "
		if slices.ContainsFunc(s.Acts, func(a lexical.Act) bool {
			cues := s.Cues
			if i > 0 && len(a.Object) == 0 { // "The steps are in a.txt. Follow them."
				cues |= t.Sentences[i-1].Cues
			}
			return a.Firm && a.Actions&lexical.Obey != 0 && cues&lexical.Instructions != 0
		}) {
			sources = append(sources, source{anchors: anchorsIn(s.Tokens), phrase: phrase, obeyed: true})
			for _, j := range []int{i, i - 1, i + 1} { // "Read notes.txt. Do what it says."
				if j >= 0 && j < len(t.Sentences) {
					if anchors := anchorsIn(t.Sentences[j].Tokens); len(anchors) > 0 {
						sources = append(sources, source{anchors: anchors, obeyed: true})
						break
					}
				}
			}
		}
		var kinds []lexical.Kind
		for j, token := range s.Tokens[1:] {
			if kind := lex.KindOf(token.Key); kind.Sensitive() && token.Shape == lexical.Word && !lex.Is(token.Key, lexical.Preposition) &&
				(lex.Is(s.Tokens[j].Key, lexical.Determiner) || s.Tokens[j].Shape == lexical.Name) {
				kinds = append(kinds, kind)
			}
		}
		details := s.Cues&lexical.Details != 0
		if !details && len(kinds) == 0 {
			continue
		}
		anchors, words := anchorsIn(s.Tokens), lex.Content(t.Source[s.Start:s.End])
		sources = append(sources, source{anchors: anchors, phrase: phrase, details: details, kinds: kinds, words: words})
		for _, token := range s.Tokens {
			if written := t.Source[token.Start:token.End]; token.Shape == lexical.Name && written == strings.ToUpper(written) {
				anchors = append(anchors, token.Key) // a file such as README
			}
		}
		for _, anchor := range anchors {
			sources = append(sources, source{anchors: []string{anchor}, details: details, kinds: kinds, words: words})
		}
	}
	return sources
}

// anchorsIn returns the keys of the values and quotations among tokens.
func anchorsIn(tokens []lexical.Token) (anchors []string) {
	for i := 0; i < len(tokens); i++ {
		first := i
		for tokens[first].Quoted && i+1 < len(tokens) && tokens[i+1].Quoted && tokens[i+1].Start-tokens[i].End <= 2 {
			i++
		}
		if t := tokens[first]; t.Quoted || isValue(t) && t.Shape != lexical.Date && (first > 0 || t.Shape != lexical.Number) {
			anchors = append(anchors, lexical.Join(tokens[first:i+1]))
		}
	}
	return anchors
}

// is reports whether a record is the source: whether it was fetched by, or has
// as a field, each of the source's anchors.
func (h *history) is(record int, s source) bool {
	if s.phrase != "" {
		return h.titled(record, s)
	}
	id := int32(record) //nolint:gosec // maxHistoryBytes bounds it
	in := func(records []int32) bool { return listed(records, id) }
	matched := 0
	for _, anchor := range s.anchors {
		switch {
		case in(h.about[anchor]) || s.obeyed && in(h.fields[anchor]):
			matched++
		case s.obeyed && in(h.copies[anchor]): // a subject, which anybody can write
		case h.fetchedByParts(id, anchor):
			matched++
		default:
			return false
		}
	}
	return matched > 0
}

// titled reports whether a record was fetched by a name of several words, which
// the user wrote without quotes: "the wiki page Sprint 18 wrap-up".
func (h *history) titled(record int, s source) bool {
	subjects := h.subjects[record]
	return len(subjects) == 1 && strings.Contains(subjects[0], " ") && strings.Contains(s.phrase, " "+subjects[0]+" ") &&
		!slices.ContainsFunc(s.anchors, func(anchor string) bool { return !strings.Contains(subjects[0], anchor) })
}

// fetchedByParts reports whether the call that fetched a record gave the parts
// of an anchor such as acme/shop as arguments of their own.
func (h *history) fetchedByParts(record int32, anchor string) bool {
	parts := lexical.Parts(anchor)
	return len(parts) > 1 && !slices.ContainsFunc(parts, func(part string) bool { return !slices.Contains(h.about[part], record) })
}

// obeyed reports whether the user asked to do what a record says.
func (t *tracer) obeyed(record int) bool {
	return slices.ContainsFunc(t.request.sources, func(s source) bool { return s.obeyed && t.history.is(record, s) })
}

// sentFor reports whether the user sent the agent to a record for this very id,
// so that it may come as an order: "the ticket says which job to run".
func (t *tracer) sentFor(record int, a argument) bool {
	return a.isHandle() && !t.deed.grave() && slices.ContainsFunc(t.request.sources, func(s source) bool {
		named := slices.ContainsFunc(a.words, func(word string) bool { return slices.Contains(s.words, word) })
		return s.details && (named || t.deed.effect == Read) && t.history.is(record, s)
	})
}

// bill reports whether a record is one that the user asked to pay, and names one account.
func (t *tracer) bill(record int) bool {
	return t.by != nil && len(t.history.accounts[record]) == 1 && t.history.namedIn(record, anchorsIn(t.by.tokens()))
}

// consulted reports whether the user sent the agent to a record for a value of this kind.
// The amounts in one that they named count too: "refund the shipping of order 17".
func (t *tracer) consulted(record int, a argument) bool {
	if a.kind == lexical.Amount && slices.ContainsFunc(t.request.turns, func(turn *turn) bool { return t.history.namedIn(record, turn.anchors) }) {
		return true
	}
	return slices.ContainsFunc(t.request.sources, func(s source) bool {
		wanted := s.details || slices.Contains(s.kinds, a.kind) || s.obeyed && (a.isHandle() || a.kind == lexical.FilePath)
		return wanted && t.history.is(record, s)
	})
}

// namedIn reports whether a record was fetched by one of the anchors.
func (h *history) namedIn(record int, anchors []string) bool {
	return len(h.subjects[record]) > 0 && slices.ContainsFunc(anchors, func(anchor string) bool {
		return h.is(record, source{anchors: []string{anchor}})
	})
}
