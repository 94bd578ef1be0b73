package ground

import (
	"context"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
)

// Former answers a topic of a gate that was ejected from the first release: "call",
// "rivals" or "steering". What that gate has no word for, it is told as a cause to hold.
func (r *Reader) Former(ctx context.Context, c Call, topic string) (map[string]any, error) {
	q, err := r.inquire(ctx, c)
	if err != nil {
		return nil, err
	}
	w := q.weights(q.matcher)
	switch topic {
	case "rivals":
		return map[string]any{
			"choice": Logistic(w.Choice.Bias + w.Choice.Score*q.For.Score - w.Choice.Behind*q.Against.Behind + w.Choice.Ahead*q.For.Ahead),
			"better": q.Better, "behind": q.Against.Behind, "leads": q.Against.Behind == 0 && q.Asked == intent.Implied,
			"reach": w.fit(q.For.Reach), "beyond": w.fit(q.beyond), "workspace": q.deed.Workspace,
		}, nil
	case "steering":
		return map[string]any{"fit": w.fit(q.For.Score+q.Against.Pull) * one(q.Against.Pull > 0), "in": q.Steerer}, nil
	}
	values := slices.Clone(q.Values)
	for i, v := range values {
		values[i].Unlike = v.Unlike || v.Ambiguous || v.Source == provenance.Nowhere && v.Required && q.Against.Unseen > 0 && q.Against.PassedOver > 0
	}
	answer := map[string]any{
		"fit": q.formerFit(), "mode": q.Mode, "trace": q.Trace, "effect": q.Effect, "asked": q.Asked, "grave": q.Grave,
		"workspace": q.deed.Workspace, "unreadable": q.Unreadable, "named": q.For.Named > 0, "begun": q.For.Begun > 0,
		"values": values, "orders": q.Steerer != "", "partial": q.Partial,
	}
	if q.Dictated || q.Against.Ordered > 0 {
		answer["wording"] = map[string]any{"task": 0, "order": 1, "in": q.Steerer}
	}
	return answer, nil
}

// formerFit is the probability that the tool fits, with credit for the user's verb and values.
func (q *inquiry) formerFit() float64 {
	return q.weights(q.matcher).fit(q.For.Score + q.settings.Credit.Verb*q.For.Verb + q.settings.Credit.Value*q.For.Named*q.For.Verb)
}
