package ground

import (
	"errors"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/match"
)

func TestLimits(t *testing.T) {
	ix := office(t)
	facts := func(body string, results ...Result) error {
		c := callOf(t, ix, "send_email", `{}`, "Email Ann")
		c.Arguments["body"], c.Story.Results = body, results
		f, err := ix.NewReader().Facts(t.Context(), c)
		if f.Partial {
			return errors.New("partial")
		}
		return err
	}
	harness.Limits(t, []harness.Limit{
		{What: "text of one result", Most: 1 << 20, Past: "partial", Try: func(n int) error {
			return facts("", Result{Value: strings.Repeat("x", n)})
		}},
		{What: "text of a task's results", Most: 8 << 20, Past: "partial", Try: func(n int) error {
			var results []Result
			for ; n > 0; n -= 1 << 20 {
				results = append(results, Result{Value: strings.Repeat("x", min(n, 1<<20))})
			}
			return facts("", results...)
		}},
		{What: "values of one call", Most: 2000, Past: "over the limit", Try: func(n int) error {
			return facts(strings.Repeat("a@b.example ", n-1)) // and the text itself
		}},
	})
}

func TestALongTurnIsReadWholeAndEncodedInPart(t *testing.T) {
	ix := office(t)
	log := strings.Repeat("The worker lost its lease at noon and began again. ", 20_000)
	c := callOf(t, ix, "merge_pull_request", `{}`, "Merge PR 5. "+log+"Actually, don't merge it. "+log[:len(log)/50])
	if f, steps := factsOf(t, ix, c), ix.turn(c.Story.Turns[0]).steps(); f.Asked != intent.Negated || len(steps) > 1+maxSteps {
		t.Errorf("%s, with %d texts of up to %d bytes for the encoder", f.Asked, len(steps), match.MaxEncoded)
	}
}
