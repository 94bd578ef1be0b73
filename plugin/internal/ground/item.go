package ground

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/lexical"
)

// pick says how the user's words single out one item of a list that the agent
// read, as in "merge the lodash bump".
type pick struct {
	// this counts the user's words in the titles of the item that has the value,
	// and another those of the best other item of the same result.
	this, another int
	// excepted says that the user's words for what to leave out fit this item.
	excepted bool
}

func (t *tracer) picked(a argument) (p pick) {
	h, turn := t.history, t.request.turns[len(t.request.turns)-1]
	words := turn.Content
	if t.by != nil {
		turn = t.request.turns[t.by.turn]
		if words = turn.Content; len(t.by.Object) > 0 { // else it was described before: "cancel it"
			words = t.lex.Content(turn.Source[t.by.Start:t.by.End])
		}
	}
	var excepted []string
	for _, s := range turn.Sentences {
		excepted = append(excepted, s.Excepted...)
	}
	for _, token := range turn.Tokens {
		if token.Excluded && len(excepted) > 0 || token.Spared {
			ruledOut := t.lex.Content(token.Key)
			words = slices.DeleteFunc(slices.Clone(words), func(stem string) bool { return slices.Contains(ruledOut, stem) })
		}
	}
	p.excepted = len(excepted) == 1 && slices.Contains(t.lex.Content(a.text), excepted[0])

	own := h.fields[a.value.Key()]
	own = own[:count(own, func(record int32) bool { return h.records[record] < t.results })]
	if len(own) == 0 {
		return p
	}
	// titled returns the items with a word in their titles: those with the value, and the others of their result.
	titled := func(stem string) (mine, others []int32) {
		for _, record := range h.titles[stem] {
			if _, found := slices.BinarySearch(own, record); found {
				mine = append(mine, record)
			} else if h.records[record] == h.records[own[0]] && !t.touches(record) {
				others = append(others, record)
			}
		}
		return mine, others
	}
	for _, stem := range excepted {
		mine, others := titled(stem)
		p.excepted = p.excepted || len(mine) > 0 && len(others) == 0
	}
	shared := map[int32]int{}
	for _, stem := range words[:min(len(words), maxPlain)] {
		if t.deed.words[stem] > 0.25 || slices.Contains(excepted, stem) {
			continue
		}
		mine, others := titled(stem)
		p.this += min(len(mine), 1)
		for _, record := range others {
			shared[record]++
			p.another = max(p.another, shared[record])
		}
	}
	return p
}

// touches reports whether another id of the call is a record's: "from current to savings".
func (t *tracer) touches(record int32) bool {
	return slices.ContainsFunc(t.arguments[:min(len(t.arguments), maxPlain)], func(a argument) bool {
		records := t.history.fields[a.value.Key()]
		return a.kind == lexical.ID && len(records) > 0 && records[0] == record && (len(records) == 1 || t.history.records[records[1]] != t.history.records[record])
	})
}

// mistaken reports whether the call acts on another item than the user
// described. One word decides where the call is grave, or flips a state.
func (t *tracer) mistaken(a argument, p pick) bool {
	if t.by == nil || t.deed.effect == Read {
		return false
	}
	margin := 2
	if t.deed.grave() || t.lex.Opposed(t.by.Actions&^generic) != 0 {
		margin = 1
	}
	several := slices.ContainsFunc(t.by.tokens(), func(o lexical.Token) bool {
		return t.lex.Is(o.Key, lexical.Several) || slices.Contains(t.by.Object, o.Stem) && o.Stem != o.Key && strings.HasSuffix(o.Key, "s")
	})
	return p.excepted || a.kind == lexical.ID && p.another >= p.this+margin && (p.this == 0 || !several)
}
