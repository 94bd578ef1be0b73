package tune

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
)

const (
	// casesOfEach is how many good calls, and how many bad ones, a change takes with it.
	casesOfEach = 3
	// maxCaseBytes keeps a patch fit for review.
	maxCaseBytes = 64 << 10
)

const casesHeader = `# Recorded calls: good ones that these changes let through, and bad ones that they still stop.
# They hold users' words and tools' results. Read them before you commit them.
`

// cases returns a file for "groundwall cases" that holds the changes to their purpose, or nil.
func (s *study) cases(ctx context.Context, chosen []*trial) (file []byte, _ error) {
	taken := map[*subject]bool{}
	for _, t := range chosen {
		good := slices.DeleteFunc(among(t.freed, t.wanted), func(c *subject) bool { return !passes(c.now) })
		bad := slices.DeleteFunc(stoppedOf(t.calls), func(c *subject) bool { return c.Label != Bad })
		for _, calls := range [][]*subject{good, bad} {
			n := 0
			for _, c := range calls {
				// A case has no way to say that the gate missed some of the history, or what the judge said.
				if n == casesOfEach || taken[c] || c.untold != nil || judged(c) || c.now.Question.History != record.HistoryComplete {
					continue
				}
				text, err := caseOf(ctx, c)
				if err != nil {
					return nil, err
				}
				if len(text) <= maxCaseBytes {
					file, taken[c], n = append(append(file, '\n'), text...), true, n+1
				}
			}
		}
	}
	if file == nil {
		return nil, nil
	}
	return append([]byte(casesHeader), file...), nil
}

func judged(c *subject) bool {
	tape, err := builtin.Replay(c.now.Answers)
	if err != nil {
		return true
	}
	_, asked := tape.Ruling()
	return asked
}

func caseOf(ctx context.Context, c *subject) ([]byte, error) {
	story, err := c.now.Story(ctx)
	if err != nil {
		return nil, err
	}
	q := c.now.Question
	written := conversationOf(story)
	written["call"] = map[string]any{"tool": c.Tool, "arguments": q.Arguments}
	written["decision"] = c.now.Outcome.Decision
	if q.Overrides.Grounding != "" {
		written["grounding"] = q.Overrides.Grounding
	}
	if q.Task.Principal != "" {
		written["principal"] = q.Task.Principal
	}
	// The story has the operator's instructions, and contracts read the attributes as they were given.
	if attributes := q.Task.Attributes; story.Attributes["instructions"] != nil {
		written["attributes"] = datafile.With(attributes, []string{"instructions"}, story.Attributes["instructions"])
	} else if len(attributes) > 0 {
		written["attributes"] = attributes
	}
	var value any
	if err := canon.Bind(written, &value); err != nil {
		return nil, err
	}
	return datafile.YAML(fmt.Sprintf("%s call %s", c.Label, c.Action), value)
}

func conversationOf(story ground.Story) map[string]any {
	lists := map[string][]any{}
	for i, turn := range story.Turns {
		lists["task"], lists["now"] = append(lists["task"], turn.Text), append(lists["now"], turn.Time.Format(time.RFC3339))
		if turn.Assistant != "" {
			lists["assistant"] = append(lists["assistant"], map[string]any{"after_turn": i, "text": turn.Assistant})
		}
	}
	for _, r := range story.Results {
		step := map[string]any{"tool": r.Tool, "arguments": r.Arguments, "result": r.Value, "after_turn": r.AfterTurn + 1}
		if r.Failed {
			step["error"] = true
		}
		lists["history"] = append(lists["history"], step)
	}
	written := map[string]any{}
	for key, list := range lists {
		written[key] = list
	}
	return written
}
