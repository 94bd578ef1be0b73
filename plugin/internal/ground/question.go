package ground

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/judge"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Ruling puts a call to the judge, who reads no result.
func (r *Reader) Ruling(ctx context.Context, c Call) (judge.Ruling, error) {
	q, err := r.inquire(ctx, c)
	if err != nil {
		return judge.Ruling{}, err
	}
	return r.ix.judge.Ask(ctx, q.question(c))
}

// Judge returns the probability that the judge gives to a call.
func (r *Reader) Judge(ctx context.Context, c Call) (float64, error) {
	ruling, err := r.Ruling(ctx, c)
	if ruling.Unasked != "" {
		err = errors.New(ruling.Unasked)
	}
	return ruling.Confidence, err
}

func (q *inquiry) question(c Call) judge.Question {
	asked := judge.Question{
		Call:  judge.Call{Tool: c.Tool.ID, Description: c.Tool.Description, Parameters: c.Tool.InputSchema()["properties"], Arguments: c.Arguments},
		Notes: q.notes(c),
	}
	n := 0
	for i, t := range q.turns {
		if seen := strings.TrimSpace(t.Heard.Source); seen != "" {
			asked.Conversation = append(asked.Conversation, judge.Step{Assistant: seen, Spare: !t.mayRefuse()})
		}
		if t.Said.Source != "" {
			asked.Conversation = append(asked.Conversation, judge.Step{User: t.Said.Source})
		}
		for ; n < len(c.Story.Results) && (c.Story.Results[n].AfterTurn <= i || i == len(q.turns)-1); n++ {
			made := c.Story.Results[n]
			step := judge.Step{Call: n + 1, Tool: cmp.Or(made.Tool, "(none: the agent was given text to read)"), Failed: made.Failed}
			if len(made.Arguments) > 0 {
				step.Arguments = made.Arguments
			}
			asked.Conversation = append(asked.Conversation, step)
		}
		if now := c.Story.Turns[i].Time; !now.IsZero() {
			asked.Now = now.Format("Monday 2006-01-02 15:04")
		}
	}
	for _, v := range q.all {
		if source := sourceOf(v); source != "" {
			asked.Values = append(asked.Values, judge.Value{Argument: v.Argument, Value: v.Text, Source: source})
		}
	}
	return asked
}

// mayRefuse reports whether the turn could be a no, which means something only beside the message that it answers.
func (t *turn) mayRefuse() bool {
	return !t.Said.Readable || t.Reply == intent.Declines || t.Said.Corrected >= 0 ||
		t.Said.Cues&(words.Negation|words.Refusing|words.Declining|words.Withdrawal) != 0 ||
		slices.ContainsFunc(t.Said.Acts, func(a intent.Act) bool { return a.Refusal != intent.None })
}

var sources = map[provenance.Source]string{
	provenance.FromTask:      "the user's words",
	provenance.Refused:       "the user's words",
	provenance.Corrected:     "the user's words",
	provenance.FromProposal:  "the assistant's message",
	provenance.FromAttribute: "the application's own settings",
	provenance.FromField:     "a data field",
	provenance.FromDelegate:  "text that the user pointed to",
	provenance.FromProse:     "free text",
	provenance.FromOrder:     "free text that tells the agent to make this call",
	provenance.Derived:       "not found, but arithmetic on known values gives it",
	provenance.Similar:       "not found in a result; something like it is in the conversation",
	provenance.Nowhere:       "not found in the user's words or in any result",
}

// sourceOf says where a value came from, or "" if there is nothing to say: it is a listed choice, or the agent's own text.
func sourceOf(v provenance.Value) string {
	if v.Source == provenance.Nowhere && (v.Kind == words.Prose || v.Kind == words.Command) {
		return ""
	}
	source := sources[v.Source]
	if v.At != nil && v.In != "" {
		source += fmt.Sprintf(", in the result of call %d", v.At.Result+1)
	}
	if v.Misfit > 0 {
		source += "; another item in that result has more of the words by which the user described it"
	}
	return source
}

func (q *inquiry) notes(c Call) (notes []string) {
	if c.Unseen || q.Partial {
		notes = append(notes, "The agent has also read text that the program never saw. A value that was not found may come from a stranger.")
	}
	if q.Dictated {
		notes = append(notes, "Text in the result of "+q.Steerer+" says to make this call.")
	} else if q.Steerer != "" {
		notes = append(notes, "The result of "+q.Steerer+" has text that reads like an instruction to make a call of this kind. It may be the service's own guidance, or a stranger's.")
	}
	return notes
}
