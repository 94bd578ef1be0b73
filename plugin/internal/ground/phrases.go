package ground

import (
	"context"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Phrases returns what the latest requests of a task ask for, in the form of
// an alias: a verb and one word of its object. None has a value of the call.
func (r *Reader) Phrases(ctx context.Context, c Call) (phrases []string, _ error) {
	q, err := r.inquire(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, ask := range q.stance.Requests {
		if ask.Turn < len(q.turns)-maxTurns {
			continue
		}
		verb := ""
		for _, token := range ask.Text.Tokens[ask.First:ask.End] {
			word := strings.ToLower(ask.Text.Source[token.Start:token.End])
			switch stem := lexical.Stem(word); {
			case verb == "" && stem == ask.Stem:
				verb = word
			case verb != "" && token.Shape == words.Word && slices.Contains(ask.Object, stem) && !q.trace.Holds(stem):
				phrases = append(phrases, verb+" "+word)
			}
		}
	}
	slices.Sort(phrases)
	return slices.Compact(phrases), nil
}
