package ground

import (
	"context"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
)

// Explanation is the evidence for a call in full, for a person to read.
type Explanation struct {
	// Marks are the words of the task that are also the tool's, and its values.
	Marks      []call.Span `json:"marks"`
	Effect     Effect      `json:"effect"`
	Asked      Asked       `json:"asked"`
	Values     []Value     `json:"values"`
	Candidates []Candidate `json:"candidates"`
}

// Explain gives the account of a call. It holds none of the user's words.
func (r *Reader) Explain(ctx context.Context, c Call) (Explanation, error) {
	f, err := r.gather(ctx, c)
	if err != nil {
		return Explanation{}, err
	}
	e := Explanation{Marks: []call.Span{}, Effect: f.Effect, Asked: f.Asked, Values: append([]Value{}, f.Values...)}
	p := r.ix.profile(c.Tool)
	arguments := flatten(r.ix.lex, p.parameters(), c.Arguments)
	for i, t := range r.catchUp(c.Story).turns {
		for _, token := range t.Tokens {
			mark := call.Span{Turn: i, Start: token.Start, End: token.End}
			if slices.ContainsFunc(r.ix.lex.Content(token.Key), func(stem string) bool { return p.words[stem] > 0.25 }) {
				mark.Mode = "tool"
			}
			for _, a := range arguments {
				for _, m := range t.Find(a.value, a.kind) {
					if m.Start <= token.Start && token.End <= m.End {
						mark.Mode = "value"
					}
				}
			}
			if mark.Mode != "" {
				e.Marks = append(e.Marks, mark)
			}
		}
	}
	e.Candidates, err = r.Candidates(ctx, c.Story, c.Matcher)
	return e, err
}
