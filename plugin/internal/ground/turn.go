package ground

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/match"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// maxSteps bounds the work that one turn gives the encoder, however long it is.
const maxSteps = 12

// pasted is the length in bytes past which most of a turn is taken to be somebody else's text.
const pasted = 8 << 10

// turn is a [Turn] as each package has read it. Tasks with the same words share it.
type turn struct {
	*intent.Turn
	said, heard *provenance.Speech
	// steps returns all that was said, then its requests and other sentences, then any proposal that it accepts.
	steps func() []step
}

// step is a stretch of a turn that tools are matched with.
type step struct {
	*match.Text
	of         *intent.Text
	first, end int
	// asks says that it is a request of its own, and not only a part of the turn.
	asks bool
}

// size estimates the bytes that the turn takes once it has vectors.
func (t *turn) size() int {
	return len(t.Said.Source) + len(t.Heard.Source) + 140*(len(t.Said.Tokens)+len(t.Heard.Tokens)) + 3072*(1+min(maxSteps, len(t.Said.Sentences)))
}

func (s *shared) turn(given Turn) *turn {
	key := sha256.Sum256(fmt.Appendf(nil, "%s %d %s%s", given.Time.Format(time.DateOnly), len(given.Text), given.Text, given.Assistant))
	t, ok := s.readTurns.Get(key)
	if !ok {
		t = &turn{Turn: intent.Read(s.lex, given.Text, given.Assistant)}
		speech := func(text *intent.Text) *provenance.Speech {
			speech := provenance.NewSpeech(s.lex, text.Source, text.Tokens, given.Time)
			speech.Shown, speech.Corrected, speech.Cues = text == t.Heard, text.Corrected, text.Cues
			return speech
		}
		t.said, t.heard, t.steps = speech(t.Said), speech(t.Heard), sync.OnceValue(func() []step { return t.divide(s.lex) })
		s.readTurns.Set(key, t)
	}
	return t
}

func (t *turn) divide(lex *words.Lexicon) []step {
	said := t.Said
	steps := []step{{match.NewText(lex, said.Source), said, 0, len(said.Tokens), true}}
	add := func(first, end int, asks bool) {
		if len(steps) <= maxSteps && !slices.ContainsFunc(steps, func(s step) bool { return s.first == first && s.end == end }) {
			steps = append(steps, step{match.NewText(lex, said.Quote(first, end)), said, first, end, asks})
			steps[0].Parts = append(steps[0].Parts, steps[len(steps)-1].Text)
		}
	}
	firm := slices.DeleteFunc(slices.Clone(said.Acts), func(a intent.Act) bool { return !a.Firm || a.Refusal != intent.None })
	most := maxSteps
	if len(said.Source) > pasted {
		most = 4
	}
	if n := len(firm); n > most { // those who paste something ask before it, or after
		firm = append(firm[:most/2], firm[n-most/2:]...)
	}
	for i, a := range firm {
		if i > 0 && firm[i-1].Sentence == a.Sentence || i+1 < len(firm) && firm[i+1].Sentence == a.Sentence {
			add(a.First, a.End, len(a.Object) > 0)
		} else {
			add(said.Sentences[a.Sentence].First, said.Sentences[a.Sentence].End, len(firm) > 1 && len(a.Object) > 0)
		}
	}
	for _, s := range said.Sentences {
		if len(said.Source) <= match.MaxEncoded && (len(firm) == 0 || len(t.Heard.Tokens) == 0) {
			add(s.First, s.End, false)
		}
	}
	if heard := t.Heard; t.Reply >= intent.Refers {
		first, end := 0, len(heard.Tokens)
		if n := len(heard.Acts); n > 0 {
			first, end = heard.Sentences[heard.Acts[0].Sentence].First, heard.Sentences[heard.Acts[n-1].Sentence].End
		}
		steps = append(steps, step{match.NewText(lex, heard.Quote(first, min(end, first+64))), heard, first, end, true})
	}
	return steps
}

// stepOf returns the smallest step that holds an act.
func (t *turn) stepOf(a *intent.Ask) step {
	best := t.steps()[0]
	for _, s := range t.steps() {
		if s.of == a.Text && (best.of != a.Text || s.first <= a.First && a.First < s.end && s.end-s.first < best.end-best.first) {
			best = s
		}
	}
	return best
}

func (t *turn) onlyLooks() bool {
	return len(t.Said.Acts) > 0 && !slices.ContainsFunc(t.Said.Acts, func(a intent.Act) bool { return a.Firm && a.Actions&words.Look == 0 })
}
