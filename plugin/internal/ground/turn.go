package ground

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

// maxViews bounds the work that one turn gives the encoder. Past it, sentences
// are read in groups, so that a long turn is still read whole.
const maxViews = 64

// maxEmbeddedTurn is how much of a turn the encoder can read in a decision's
// time. Of a longer one it reads both ends of each view. The word lists read it all.
const maxEmbeddedTurn = 256 << 10

// turn is one message of the user's, after reading.
type turn struct {
	*lexical.Text
	digest digest
	// views[0] is all of it. Its sentences and clauses follow.
	views   []view
	vectors lazy[[]semantic.Vector]
	acts    []ask
	anchors []string
}

// ask is an act of the user's, with its place in the conversation.
type ask struct {
	lexical.Act
	sentence *lexical.Sentence
	// view is the smallest one that holds its clause.
	turn, view int
	withdrawn  bool
}

// tokens returns the tokens of the act's clause.
func (a *ask) tokens() []lexical.Token {
	all := a.sentence.Tokens
	first := slices.IndexFunc(all, func(t lexical.Token) bool { return t.Start >= a.Start })
	return all[first : first+count(all[first:], func(t lexical.Token) bool { return t.End <= a.End })]
}

// has reports whether a token of the act's clause is as wanted.
func (a *ask) has(wanted func(lexical.Token) bool) bool {
	return slices.ContainsFunc(a.tokens(), wanted)
}

// spans reports whether a mention from the act's turn lies in its clause.
func (a *ask) spans(m lexical.Mention) bool { return a.Start <= m.Start && m.End <= a.End }

func isValue(t lexical.Token) bool { return t.Shape > lexical.Name }

// size estimates the bytes that the turn takes once it has vectors.
func (t *turn) size() int { return 40*len(t.Source) + 2048*len(t.views) }

func (s *shared) turn(text string) *turn {
	key := sha256.Sum256([]byte(text))
	t, ok := s.turns.Get(key)
	if !ok {
		t = newTurn(s.lex, text)
		t.digest = key
		s.turns.Set(key, t)
	}
	return t
}

func newTurn(lex *lexical.Lexicon, text string) *turn {
	t := &turn{Text: lex.Request(text), views: []view{newView(lex, text, 0, len(text))}}
	t.anchors = anchorsIn(t.Tokens)
	add := func(start, end int) int {
		t.views = append(t.views, newView(lex, text, start, end))
		return len(t.views) - 1
	}
	size := 1 + len(t.Sentences)/maxViews
	for group := range slices.Chunk(t.Sentences, size) {
		whole := 0
		if len(t.Sentences) > 1 {
			whole = add(group[0].Start, group[len(group)-1].End)
		}
		for i := range group {
			sentence := &group[i]
			several := count(sentence.Acts, func(a lexical.Act) bool { return a.Firm }) > 1
			for _, act := range sentence.Acts {
				a := ask{Act: act, sentence: sentence, view: whole}
				if several && act.Firm && len(t.views) < maxViews {
					a.view = add(act.Start, act.End)
				}
				t.acts = append(t.acts, a)
			}
		}
	}
	if share := maxEmbeddedTurn / len(t.views) / 2; len(text) > maxEmbeddedTurn {
		for i, v := range t.views {
			if n := min(share, maxWhole); len(v.text) > 2*n {
				t.views[i].text = strings.ToValidUTF8(v.text[:n]+" "+v.text[len(v.text)-n:], "")
			}
		}
	}
	return t
}

func (t *turn) onlyLooks() bool {
	return len(t.acts) > 0 && !slices.ContainsFunc(t.acts, func(a ask) bool { return a.Actions&lexical.Look == 0 })
}

func count[T any](items []T, counts func(T) bool) (n int) {
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}
