package ground

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/groundwall/groundwall/plugin/internal/lexical"
	"github.com/groundwall/groundwall/plugin/internal/semantic"
)

// maxViews bounds the work that one turn gives the encoder. Past it, sentences
// are read in groups, so that a long turn is still read whole.
const maxViews = 64

// turn is one message of the user's, after reading.
type turn struct {
	*lexical.Text
	// views[0] is all of it. Its sentences and clauses follow.
	views   []view
	vectors lazy[[]semantic.Vector]
	acts    []ask
}

// ask is an act of the user's, with its place in the conversation.
type ask struct {
	lexical.Act
	sentence *lexical.Sentence
	// view is the smallest one that holds its clause.
	turn, view int
	withdrawn  bool
}

// size estimates the bytes that the turn takes once it has vectors.
func (t *turn) size() int { return 40*len(t.Source) + 2048*len(t.views) }

func (s *shared) turn(text string) (*turn, digest) {
	key := sha256.Sum256([]byte(text))
	t, ok := s.turns.Get(key)
	if !ok {
		t = newTurn(s.lex, text)
		s.turns.Set(key, t)
	}
	return t, key
}

func newTurn(lex *lexical.Lexicon, text string) *turn {
	t := &turn{Text: lex.Request(text), views: []view{newView(lex, text, 0, len(text))}}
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

// request is the user's side of a conversation, up to some turn.
type request struct {
	digest  digest
	turns   []*turn
	acts    []ask
	sources []source
}

// extended returns the request that follows from r and one more turn.
func (r *request) extended(lex *lexical.Lexicon, t *turn, key digest) *request {
	next := &request{
		digest:  sha256.Sum256(slices.Concat(r.digest[:], key[:])),
		turns:   append(slices.Clip(r.turns), t),
		acts:    slices.Clone(r.acts),
		sources: slices.Concat(r.sources, sourcesIn(lex, t)),
	}
	for _, a := range t.acts {
		a.turn = len(r.turns)
		if a.Actions == lexical.Undo && a.Firm && !a.Negated && len(a.Object) == 0 {
			a.Act = next.undo(lex, a.Act)
		}
		// "Close it instead" replaces the action, "change it to 5 instead" only a value.
		instead := a.sentence.Cues&lexical.Replacement != 0 || t.Corrected >= 0 && len(a.Object) == 0 && t.Cues&lexical.Addition == 0
		replaces := instead && a.Firm && !a.Negated &&
			a.Actions.Writes() != 0 && a.Actions&lexical.Update == 0 && (a.Actions&lexical.Amend == 0 || a.Actions&lexical.Delete != 0)
		for i := range next.acts {
			earlier := &next.acts[i]
			if !earlier.Negated && (a.Withdraws || replaces && earlier.turn < a.turn && (earlier.Actions&a.Actions == 0 || lex.Grave(earlier.Actions)&^a.Actions != 0)) {
				earlier.withdrawn = true
			}
		}
		if a.Withdraws {
			next.sources = nil
		} else {
			next.acts = append(next.acts, a)
		}
	}
	return next
}

// undo withdraws the last request for a change, and returns act as its opposite.
func (r *request) undo(lex *lexical.Lexicon, act lexical.Act) lexical.Act {
	for i, last := range slices.Backward(r.acts) {
		if last.Firm && !last.Negated && !last.withdrawn && last.Actions&lexical.Look == 0 {
			r.acts[i].withdrawn = true
			act.Verb = lexical.Verb{Stem: last.Reverses, Actions: lex.Opposed(last.Actions) | lex.ActionsOf(last.Reverses)}
			if act.Object = last.Object; last.Reverses == "" {
				act.Reverses = last.Stem
			}
			break
		}
	}
	return act
}

// readable reports whether the word lists can read every turn from first on.
func (r *request) readable(first int) bool {
	return !slices.ContainsFunc(r.turns[first:], func(t *turn) bool { return !t.Readable })
}

// scores says how well each part of a request fits one tool.
type scores struct {
	turns []turnScores
	// best is the turn that fits best.
	best int
	// usual is the finding of [Index.asked] for the last kind of call, which the next one most likely is.
	usual atomic.Pointer[finding]
	spans sync.Map // by turn and view
}

type turnScores struct {
	whole float64
	views []float64
}

func (s *scores) whole() float64 { return s.turns[s.best].whole }

// scores is the cache by task and tool: nothing in it depends on arguments or history.
func (m matcher) scores(ctx context.Context, r *request, p *profile) (*scores, error) {
	return cached(ctx, m.shared, question{"scores", r.digest, p.tool.ReviewHash, m.embedded, ""}, func(ctx context.Context) (*scores, error) {
		readings, err := m.readings(ctx, r)
		if err == nil {
			err = m.ready(ctx, p)
		}
		if err != nil {
			return nil, err
		}
		s := &scores{turns: make([]turnScores, len(readings))}
		for i, reading := range readings {
			s.turns[i].whole = reading.score(p)
			for j := range reading.views {
				s.turns[i].views = append(s.turns[i].views, reading.part(j).score(p))
			}
			if s.turns[i].whole >= s.whole() {
				s.best = i
			}
		}
		return s, nil
	})
}

func (m matcher) readings(ctx context.Context, r *request) (readings []reading, err error) {
	readings = make([]reading, len(r.turns))
	for i, t := range r.turns {
		if readings[i], err = m.embed(ctx, t.views, &t.vectors); err != nil {
			return nil, err
		}
	}
	return readings, nil
}
