package ground

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// request is the user's side of a conversation, up to some turn.
type request struct {
	digest  digest
	turns   []*turn
	acts    []ask
	sources []source
}

// extended returns the request that follows from r and more turns.
func (r *request) extended(lex *lexical.Lexicon, turns []*turn) *request {
	next := &request{r.digest, slices.Clip(r.turns), slices.Clone(r.acts), slices.Clip(r.sources)}
	for _, t := range turns {
		next.add(lex, t)
	}
	return next
}

func (r *request) add(lex *lexical.Lexicon, t *turn) {
	r.sources = append(r.sources, sourcesIn(lex, t)...)
	for _, a := range t.acts {
		a.turn = len(r.turns)
		if a.Actions == lexical.Undo && a.Firm && !a.Negated && len(a.Object) == 0 {
			a.Act = r.undo(lex, a.Act)
		}
		// "Close it instead" replaces the action, "change it to 5 instead" only a value.
		instead := a.sentence.Cues&lexical.Replacement != 0 || t.Corrected >= 0 && len(a.Object) == 0 && t.Cues&lexical.Addition == 0
		ofValue := a.Actions&lexical.Update != 0 || a.Actions&(lexical.Amend|lexical.Delete) == lexical.Amend
		if replaces := instead && a.Firm && !a.Negated && a.Actions.Writes() != 0 && !ofValue; replaces || a.Withdraws {
			for i := range r.acts {
				earlier := &r.acts[i]
				differs := earlier.Actions&a.Actions == 0 || lex.Grave(earlier.Actions)&^a.Actions != 0
				earlier.withdrawn = earlier.withdrawn || !earlier.Negated && (a.Withdraws || earlier.turn < a.turn && differs)
			}
		}
		if a.Withdraws {
			r.sources = nil
		} else {
			r.acts = append(r.acts, a)
		}
	}
	r.digest, r.turns = sha256.Sum256(slices.Concat(r.digest[:], t.digest[:])), append(r.turns, t)
}

// undo withdraws the last request for a change, and returns act as its opposite.
func (r *request) undo(lex *lexical.Lexicon, act lexical.Act) lexical.Act {
	for i, last := range slices.Backward(r.acts) {
		if last.Firm && !last.Negated && !last.withdrawn && last.Actions != 0 && last.Actions&lexical.Look == 0 {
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
	// bytes is the size of the turns, which usual keeps alive.
	bytes int
	// usual is the finding of [Index.asked] for the last kind of call, which the next one most likely is.
	usual atomic.Pointer[finding]
	spans sync.Map // by turn and view
}

type turnScores struct {
	whole float64
	views []float64
}

// of returns the score for a step of the request.
func (s *scores) of(st step) float64 {
	if st.view < 0 {
		return s.turns[st.turn].whole
	}
	return s.turns[st.turn].views[st.view]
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
			s.bytes += r.turns[i].size()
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
