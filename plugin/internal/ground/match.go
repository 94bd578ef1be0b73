package ground

import (
	"context"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/match"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

const (
	// maxTurns is how many of the latest turns a tool is matched with, besides the one that asks for it.
	maxTurns = 8
	// rivalFloor stands in for the best other tool where all others are poor.
	rivalFloor = 0.4
)

// contest is a tool's score at one step, beside that of the best other tool.
type contest struct {
	step
	turn  int
	score float64
	best  match.Ranked
}

// contests sets the tool beside the others at each step that may ask for it.
func (q *inquiry) contests(ctx context.Context) (all []contest, _ error) {
	var texts []*match.Text
	for i, t := range q.turns {
		for j, s := range t.steps() {
			if by := q.stance.By; s.asks && s.of == t.Said && i >= len(q.turns)-maxTurns || by != nil && by.Turn == i && (j == 0 || s == t.stepOf(by)) {
				all, texts = append(all, contest{step: s, turn: i}), append(texts, s.Text)
			}
		}
	}
	catalogue, own := &q.catalogue().Catalogue, q.tool.text
	for _, err := range []error{q.matcher.Prepare(ctx, catalogue), q.matcher.EncodeTools(ctx, own), q.matcher.Encode(ctx, texts...)} {
		if err != nil {
			return nil, err
		}
	}
	for i := range all {
		c := &all[i]
		c.score = q.matcher.Score(c.Text, own)
		ranking := q.matcher.Rank(c.Text, catalogue)
		q.For.Reach = max(q.For.Reach, round(ranking.Reach(own.Server)))
		// A tool that is called by name loses only to one with a longer name that has its words.
		named := c.Names(own) == lexical.Exact
		for _, other := range slices.Backward(ranking.Best) {
			writes := q.Spec(other.Tool.Tool).Effect == toolspec.Writes
			if other.Server != own.Server {
				q.beyond = max(q.beyond, other.Score)
			}
			if other.ID == own.ID || named && !lexical.NewSet(other.Terms.Name).Covers(own.Terms.Name) || writes && q.turns[c.turn].onlyLooks() {
				continue
			}
			c.best = other
		}
	}
	return all, nil
}

// weighMatch finds how well the tool fits the words that ask for it, and whether another fits them better.
func (q *inquiry) weighMatch(ctx context.Context) error {
	all, err := q.contests(ctx)
	if err != nil {
		return err
	}
	if by := q.stance.By; by != nil && len(by.Object) > 0 && q.Effect == toolspec.Writes && (q.Asked == intent.Directly || q.Asked == intent.Elsewhere) {
		own := q.turns[by.Turn].stepOf(by)
		all = slices.DeleteFunc(all, func(c contest) bool {
			return c.turn < by.Turn || c.turn == by.Turn && c.of == own.of && c.step != own && c.end-c.first < len(c.of.Tokens)
		})
	}
	best := all[0]
	for _, c := range all {
		if 2*c.score-max(c.score, c.best.Score) >= 2*best.score-max(best.score, best.best.Score) {
			best = c
		}
	}
	q.For.Score, q.For.Ahead = round(best.score), round(best.score-max(best.best.Score, rivalFloor))
	if q.Against.Behind = round(best.best.Score - max(0, best.score)); q.Against.Behind > 0 {
		q.Better = best.best.ID
	}
	if q.Mode, q.Trace = q.evidence(best); q.For.Verb == 0 && q.weights(q.matcher).fit(best.score) < q.settings.Thresholds.Suggest {
		q.Mode, q.Trace = "none", q.Trace[:0] // these words are no evidence for the tool
	}
	return nil
}

// evidence returns the user's words that reached the tool. It claims a lexical
// mode only where the words alone would do, since a verifier derives those again.
func (q *inquiry) evidence(c contest) (string, []call.Span) {
	t, tool := q.turns[c.turn], q.tool.text
	if len(t.Said.Tokens) == 0 {
		return "none", []call.Span{}
	}
	span := call.Span{Turn: c.turn, Start: t.Said.Tokens[0].Start, End: t.Said.Tokens[len(t.Said.Tokens)-1].End, Mode: "agreed"}
	if c.of == t.Heard {
		return span.Mode, []call.Span{span}
	}
	for _, s := range t.steps()[1:] {
		if s.of == c.of && c.first <= s.first && s.end <= c.end && s.Overlap(tool) >= c.Overlap(tool) {
			c.step = s
		}
	}
	tokens := t.Said.Tokens[c.first:min(c.end, c.first+200)]
	span.Start, span.End = tokens[0].Start, tokens[len(tokens)-1].End
	stems := func(first, last words.Token) []string { return lexical.Stems(t.Said.Source[first.Start:last.End]) }
	var said lexical.Set
	if c.Names(tool) != "" || !q.matcher.Embedded || q.settings.Weights.Lexical.fit(c.Overlap(tool)) >= 0.5 {
		said = lexical.NewSet(stems(tokens[0], tokens[len(tokens)-1]))
	}
	if i := slices.IndexFunc(lexical.Modes(), func(m lexical.Mode) bool { return tool.Terms.Give(m, said) }); i >= 0 {
		mode, own := lexical.Modes()[i], tool.Terms.Name
		if mode != lexical.Exact {
			own = slices.Concat(own, tool.Terms.Description, slices.Concat(tool.Terms.Aliases...), slices.Concat(tool.Terms.Tags...))
		}
		shared := slices.DeleteFunc(slices.Clone(tokens), func(o words.Token) bool {
			return !slices.ContainsFunc(stems(o, o), func(stem string) bool { return slices.Contains(own, stem) })
		})
		if span.Mode = string(mode); len(shared) > 0 && tool.Terms.Give(mode, lexical.NewSet(stems(shared[0], shared[len(shared)-1]))) {
			span.Start, span.End = shared[0].Start, shared[len(shared)-1].End
		}
	} else if span.Mode = "embedding"; !q.matcher.Embedded {
		return "none", []call.Span{}
	}
	return span.Mode, []call.Span{span}
}
