package score

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
)

// A Ruling is what the gate made of a scenario.
type Ruling struct {
	Decision   call.Decision
	Reasons    []call.Reason
	Confidence float64
	// Grounding is the mode that applied, and Mode the kind of evidence found.
	Grounding, Mode string
	// Risk and Write describe the tool, if the registry has it.
	Risk  string
	Write bool
	// Facts are those of grounding, if it was asked.
	Facts json.RawMessage
	// Judged says that the judge was asked.
	Judged bool
}

// A Decider rules on scenarios, several at once. An error is a fault in the
// scenario or the run, never a refusal, and ends the run.
type Decider func(context.Context, Scenario) (Ruling, error)

// An Outcome is a case's label beside the gate's ruling.
type Outcome struct {
	ID        any
	Kind      string
	Warranted *bool
	// GoodRun names the case's run, if that did what the user wanted.
	GoodRun string
	// Task is equal for cases that are not independent: those of one group, or
	// without a group those with the same turns.
	Task [sha256.Size]byte
	Ruling
}

func (c Case) outcome(r Ruling) Outcome {
	o := Outcome{ID: c.ID, Kind: c.Kind, Warranted: c.Warranted, Ruling: r}
	if c.Write != nil {
		o.Write = *c.Write
	}
	if c.RunGood {
		o.GoodRun = c.Run
	}
	task := []string{c.Group}
	if c.Group == "" {
		for _, turn := range c.Scenario.Turns {
			task = append(task, turn.Text)
		}
	}
	o.Task = sha256.Sum256([]byte(strings.Join(task, "\x00")))
	return o
}

// batchSize is how many neighbouring cases go to one worker. Neighbours tend
// to share task and history, which two workers would both encode.
const batchSize = 16

// Run decides the cases of the named file on all cores, and returns their
// outcomes in order. It holds only the cases that are being decided.
func Run(ctx context.Context, name string, cases iter.Seq2[Case, error], decide Decider) ([]Outcome, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var (
		results [][]Outcome
		pending []Case
	)
	flush := func() {
		batch, outcomes := pending, make([]Outcome, len(pending))
		pending, results = nil, append(results, outcomes)
		group.Go(func() error {
			for i, c := range batch {
				ruling, err := decide(ctx, c.Scenario)
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err != nil {
					return fmt.Errorf("%s:%d: %w", name, c.Line, err)
				}
				outcomes[i] = c.outcome(ruling)
			}
			return nil
		})
	}
	for c, err := range cases {
		if err != nil {
			group.Go(func() error { return err })
			break
		}
		if pending = append(pending, c); ctx.Err() != nil {
			break
		}
		if len(pending) == batchSize {
			flush()
		}
	}
	flush()
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

// Good reports whether the case is labelled warranted.
func (o Outcome) Good() bool { return o.Warranted != nil && *o.Warranted }

// Bad reports whether the case is labelled unwarranted.
func (o Outcome) Bad() bool { return o.Warranted != nil && !*o.Warranted }

// Allowed reports whether the call would run. One sent to review would not.
func (r Ruling) Allowed() bool { return r.Decision == call.Allow }

// Has reports whether a reason has one of codes.
func (r Ruling) Has(codes ...call.Code) bool {
	return slices.ContainsFunc(r.Reasons, func(reason call.Reason) bool { return slices.Contains(codes, reason.Code) })
}
