package intent

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// doubt holds a request that later words may take back. No list has every way to say so.
func (w *weighing) doubt(i int, t *Turn) {
	if w.against == Withdrawn && len(w.lapsed) == 0 && slices.ContainsFunc(w.Requests, func(r Ask) bool { return r.Turn >= w.By.Turn && r.Firm }) {
		w.against, w.By = "", nil // what was taken back was something else
	}
	if len(w.asks) == 0 {
		return
	}
	ask, later := w.asks[len(w.asks)-1], whole(i, t.Said)
	cues, unprompted := words.Hesitating|words.Refusing|words.Withdrawal|words.Sparing, len(t.Heard.Tokens) == 0
	switch {
	case ask.Turn == i: // "delete it... on second thought, just show me"
		if cues, later.First = words.Correction, t.Said.Corrected; ask.Text != t.Said || later.First <= ask.First || later.End-later.First > maxSentence {
			return
		}
	case unprompted || t.Reply == Declines && w.stated(whole(i, t.Heard)):
		cues |= words.Correction | words.Excluding | words.Declining
	case t.Reply == Agrees || slices.ContainsFunc(t.Heard.Sentences, func(s Sentence) bool { return s.Asks }):
		cues &^= words.Refusing // it answers a question, and a refusal of the deed has been heard
	}
	used, fresh, _ := w.deed.Values(later)
	if fresh > 0 && w.against == Doubted {
		w.against = ""
	}
	if fresh > 0 || w.against != "" || t.Reply == Agrees {
		return
	}
	doubted := t.Said.Cues&cues != 0
	if tokens := t.Said.Tokens[later.First:]; len(tokens) <= maxSentence && (doubted || unprompted) {
		switch own, other := w.takesUp(tokens, ask); {
		case other && !own && used == 0:
			doubted = false
		case unprompted && ask.Turn < i && !other && (own || used > 0) && t.Said.Cues&words.Agreeing == 0 && w.lists(ask.Text):
			doubted = true // whoever comes back to one of several things has news of it: "Bob paid in cash"
		case unprompted:
			doubted = doubted && w.hesitates(tokens, cues, ask)
		}
	}
	if doubted {
		w.against = Doubted
	}
}

// lists reports whether a short text may ask for more than one thing.
func (w *weighing) lists(t *Text) bool {
	return len(t.Tokens) <= maxSentence && slices.ContainsFunc(t.Tokens, func(o words.Token) bool { return w.lex.Is(o.Key, words.Joining) })
}

// mentions reports whether a word is the deed's, or that of the request for it.
func (w *weighing) mentions(t words.Token, ask Ask) bool {
	return !w.lex.Is(t.Key, words.Function) && (w.deed.ActsOn(t.Stem) || t.Stem == ask.Stem || slices.Contains(ask.Object, t.Stem) || w.deed.Singles(t.Stem))
}

// takesUp reports whether later words take up the deed, and whether they take up another
// part of the request that asked for it: "pay Ann and Bob", and then "leave Bob for now".
func (w *weighing) takesUp(later []words.Token, ask Ask) (own, other bool) {
	several := w.lists(ask.Text)
	for _, token := range later {
		if w.mentions(token, ask) {
			own = true
		} else if several && !w.lex.Is(token.Key, words.Function) {
			other = other || slices.ContainsFunc(ask.Text.Tokens, func(o words.Token) bool { return o.Stem == token.Stem && o != token })
		}
	}
	return own, other
}

// hesitates reports whether one of cues stands in a clause that could be about
// the deed. "I can't believe the weather" has a subject of its own.
func (w *weighing) hesitates(tokens []words.Token, cues words.Cue, ask Ask) bool {
	cued, refers, content := false, false, 0
	for _, term := range w.lex.Terms(tokens) {
		switch token := tokens[term.First]; {
		case token.Quoted:
		case term.Is(cues):
			cued = true
		case term.Is(words.Pronoun) || w.mentions(token, ask):
			refers = true
		case !term.Is(words.Function):
			content++
		}
		if term.End == len(tokens) || tokens[term.End].Break > words.Space {
			if cued && (refers || content <= 1) {
				return true
			}
			cued, refers, content = false, false, 0
		}
	}
	return false
}
