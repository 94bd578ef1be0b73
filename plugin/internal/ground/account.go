package ground

import (
	"cmp"
	"context"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/match"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
)

// Candidate is a tool that the task's words reach.
type Candidate struct {
	Tool   string          `json:"tool"`
	Fit    float64         `json:"fit"`
	Mode   string          `json:"mode"`
	Effect toolspec.Effect `json:"effect"`
	Asked  intent.Asked    `json:"asked"`
}

const maxCandidates = 5

func (q *inquiry) candidate() Candidate {
	return Candidate{q.deed.Tool.ID, q.formerFit(), q.Mode, q.Effect, q.Asked}
}

// Candidates returns the tools that a story's latest words reach best, those that it asks for first.
func (r *Reader) Candidates(ctx context.Context, story Story, matcher string) ([]Candidate, error) {
	story.Results = nil
	m, err := r.ix.matcher(matcher)
	if err != nil {
		return nil, err
	}
	read, err := r.catchUp(ctx, story)
	if err = cmp.Or(err, m.Prepare(ctx, &r.ix.catalogue().Catalogue)); err != nil {
		return nil, err
	}
	var all []match.Ranked
	for _, t := range read.turns[max(0, len(read.turns)-maxTurns):] {
		for _, s := range t.steps() {
			if err := m.Encode(ctx, s.Text); err != nil {
				return nil, err
			} else if s.asks {
				all = append(all, m.Rank(s.Text, &r.ix.catalogue().Catalogue).Best...)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b match.Ranked) int { return cmp.Compare(b.Score, a.Score) })
	asked, others, seen := []Candidate{}, []Candidate{}, map[*match.Tool]bool{}
	for _, next := range all {
		if seen[next.Tool] || len(asked) == maxCandidates || len(seen) == 3*maxCandidates {
			continue
		}
		seen[next.Tool] = true
		q, err := r.inquire(ctx, Call{Story: story, Tool: next.Tool.Tool, Matcher: matcher})
		if err != nil {
			return nil, err
		} else if q.Asked == intent.Directly || q.Effect == toolspec.Unknown {
			asked = append(asked, q.candidate())
		} else {
			others = append(others, q.candidate())
		}
	}
	asked = append(asked, others...)
	return asked[:min(len(asked), maxCandidates)], nil
}

// Explanation is the evidence for a call in full, for a person to read.
type Explanation struct {
	// Marks are the words of the task that are also the tool's, and its values.
	Marks      []call.Span        `json:"marks"`
	Effect     toolspec.Effect    `json:"effect"`
	Asked      intent.Asked       `json:"asked"`
	Values     []provenance.Value `json:"values"`
	Candidates []Candidate        `json:"candidates"`
}

// Explain gives the account of a call. It holds none of the user's words.
func (r *Reader) Explain(ctx context.Context, c Call) (Explanation, error) {
	q, err := r.inquire(ctx, c)
	if err != nil {
		return Explanation{}, err
	}
	e := Explanation{Marks: []call.Span{}, Effect: q.Effect, Asked: q.Asked, Values: append([]provenance.Value{}, q.all...)}
	for i, t := range q.turns {
		for j, token := range t.Said.Tokens {
			if mark := (call.Span{Turn: i, Start: token.Start, End: token.End, Mode: "value"}); q.trace.States(2*i+1, j) {
				e.Marks = append(e.Marks, mark)
			} else if mark.Mode = "tool"; slices.ContainsFunc(r.ix.lex.Content(token.Key), q.trace.Own) {
				e.Marks = append(e.Marks, mark)
			}
		}
	}
	e.Candidates, err = r.Candidates(ctx, c.Story, c.Matcher)
	return e, err
}
