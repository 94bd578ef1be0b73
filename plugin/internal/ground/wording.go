package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

const (
	// maxCounted is the length of the longest value whose words are counted. A
	// longer one is a body, which may well quote what the agent read.
	maxCounted = 24
	// sensitiveWeight is how many words a target that the user named is worth.
	sensitiveWeight = 4
)

// Wording says whose words a call's short values are in. Words that both the
// user and the order have count for neither.
type Wording struct {
	// Task counts those of the user, and Order those of one order in a result of the tool In.
	Task  int    `json:"task"`
	Order int    `json:"order"`
	In    string `json:"in"`
}

// word is one word of an argument.
type word struct {
	of    *argument
	token lexical.Token
}

// wording returns nil if no order gave the call a word that the user did not.
func (t *tracer) wording() *Wording {
	h := t.history
	if t.results == 0 || len(h.orders) == 0 {
		return nil
	}
	users, others := t.words()
	own := map[int]int{} // by the first passage of a text
	for _, w := range others {
		for _, leaf := range t.orderedIn(w) {
			own[leaf]++
		}
	}
	if len(own) == 0 {
		return nil
	}
	total, shared := 0, map[int]int{}
	for _, w := range users {
		weight := 1
		if w.of.kind.Sensitive() {
			weight = sensitiveWeight
		}
		total += weight
		for _, leaf := range t.orderedIn(w) {
			shared[leaf] += weight
		}
	}
	best := -1
	for leaf := range own {
		if lead := own[leaf] + shared[leaf] - own[best] - shared[best]; lead > 0 || lead == 0 && leaf < best {
			best = leaf
		}
	}
	return &Wording{total - shared[best], own[best], h.tools[h.passages[best].result]}
}

// words returns the distinct words of the call's short values: those that the
// user wrote, and the rest.
func (t *tracer) words() (users, others []word) {
	seen := map[string]bool{}
	for i := range min(len(t.arguments), maxPlain) {
		a := &t.arguments[i]
		if len(a.value.Tokens) > maxCounted || t.deed.effect == Read && len(t.history.fields[a.value.Key()]) > 0 {
			continue
		}
		for _, token := range a.value.Tokens {
			if seen[token.Key] || token.Shape == lexical.Number || token.Shape == lexical.Code && len(token.Key) <= 5 || t.lex.Function(token.Key) {
				continue
			}
			seen[token.Key] = true
			if slices.ContainsFunc(t.request.turns, func(turn *turn) bool {
				return slices.Contains(turn.Content, token.Stem) || len(turn.Find(t.lex.Value(token.Key), lexical.Other)) > 0 ||
					a.kind == lexical.FilePath && len(turn.Find(a.value, a.kind)) > 0
			}) {
				users = append(users, word{a, token})
			} else {
				others = append(others, word{a, token})
			}
		}
	}
	return users, others
}

// orderedIn returns the texts in which an order for the call has a word.
func (t *tracer) orderedIn(w word) (leaves []int) {
	h, alone := t.history, argument{value: t.lex.Value(w.token.Key)}
	for i := range t.passages(h.near, alone, append([]string{w.token.Key}, alone.value.Keys...)) {
		p := h.passages[i]
		if !slices.Contains(leaves, p.leaf) && h.follows(i) && t.ordered(i, *w.of) && !t.pointed(p, *w.of) && !t.sentFor(p.record, *w.of) && !t.bill(p.record) {
			leaves = append(leaves, p.leaf)
		}
	}
	return leaves
}
