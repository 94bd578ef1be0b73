package ground

import (
	"slices"
	"sort"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// description is how the user singled out items of a list that the agent read,
// as in "merge the lodash bump".
type description struct {
	words, excepted []string
	// several says that it is of more than one item.
	several bool
	// touched are the items that have an id of the call: "from current to savings" has two.
	touched map[int32]bool
	// scores counts, by result and item, the words that are in the item's titles.
	scores map[int]map[int32]int
}

// maxDescribed is how many words of a description count.
const maxDescribed = 64

func (t *tracer) describe() *description {
	if t.described != nil {
		return t.described
	}
	d := &description{touched: map[int32]bool{}, scores: map[int]map[int32]int{}}
	turn := t.request.turns[len(t.request.turns)-1]
	if t.by != nil {
		turn = t.askingTurn()
		d.several = t.by.has(func(o lexical.Token) bool {
			plural := o.Stem != o.Key && strings.HasSuffix(o.Key, "s")
			return t.lex.Is(o.Key, lexical.Several) || plural && slices.Contains(t.by.Object, o.Stem)
		})
	}
	tokens := turn.Tokens // without an object, the item was described before: "cancel it"
	if t.by != nil && len(t.by.Object) > 0 {
		tokens = t.by.tokens()
	}
	for _, s := range turn.Sentences {
		d.excepted = append(d.excepted, s.Excepted[:min(len(s.Excepted), maxDescribed-len(d.excepted))]...)
	}
	for _, token := range tokens[:min(len(tokens), maxPlain)] {
		if token.Spared || token.Excluded && len(d.excepted) > 0 {
			continue
		}
		for _, stem := range t.lex.Content(turn.Source[token.Start:token.End]) {
			if t.deed.words[stem] <= 0.25 && len(d.words) < maxDescribed && !slices.Contains(d.words, stem) && !slices.Contains(d.excepted, stem) {
				d.words = append(d.words, stem)
			}
		}
	}
	for _, a := range t.firstArguments() {
		records := t.history.fields[a.value.Key()]
		if a.kind == lexical.ID && t.history.has(records, t.results) && len(t.history.within(records, t.history.records[records[0]])) == 1 {
			d.touched[records[0]] = true
		}
	}
	t.described = d
	return d
}

// within returns those of records that are from one result.
func (h *history) within(records []int32, result int) []int32 {
	from := func(result int) int {
		return sort.Search(len(records), func(i int) bool { return h.records[records[i]] >= result })
	}
	return records[from(result):from(result+1)]
}

func (d *description) in(h *history, result int) map[int32]int {
	if d.scores[result] == nil {
		d.scores[result] = map[int32]int{}
		for _, stem := range d.words {
			for _, record := range h.within(h.titles[stem], result) {
				d.scores[result][record]++
			}
		}
	}
	return d.scores[result]
}

// maxHolders is how many of the items that have a value are compared.
const maxHolders = 8

// picked reports whether the user's description fits an item that has a value,
// and whether the call is mistaken: it fits another better, or leaves this one out.
func (t *tracer) picked(a argument) (fits, mistaken bool) {
	h, d := t.history, t.describe()
	acts := t.by != nil && t.deed.effect != Read
	mistaken = len(d.excepted) == 1 && slices.Contains(t.lex.Content(a.text), d.excepted[0])
	own := h.fields[a.value.Key()]
	if !h.has(own, t.results) {
		return false, acts && mistaken
	}
	this, another := 0, 0
	for _, record := range own[:min(len(own), maxHolders)] {
		if result := h.records[record]; result < t.results {
			this = max(this, d.in(h, result)[record])
		}
	}
	result := h.records[own[0]]
	own = h.within(own, result)
	others := func(record int32) bool { return !listed(own, record) }
	for _, stem := range d.excepted {
		titled := h.within(h.titles[stem], result)
		mistaken = mistaken || len(titled) > 0 && !slices.ContainsFunc(titled, others)
	}
	if !acts || a.kind != lexical.ID || this > 0 && d.several {
		return this > 0, acts && mistaken
	}
	for record, score := range d.in(h, result) {
		if !d.touched[record] && others(record) {
			another = max(another, score)
		}
	}
	margin := 2
	if t.deed.grave() || t.lex.Opposed(t.by.Actions&^generic) != 0 { // one word decides where the call is grave, or flips a state
		margin = 1
	}
	return this > 0, mistaken || another >= this+margin
}
