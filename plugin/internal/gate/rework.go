package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// Entries is where the history of a task is read: a [ledger.Reader], or a copy of its log.
type Entries interface {
	Entry(ctx context.Context, seq int64) (ledger.Entry, error)
	Stream(ctx context.Context, name string, after int64) ([]ledger.Entry, error)
}

// Past is a decision that was made, and where to find what it saw.
type Past struct {
	record.Decision
	// Basis is the [snapshot.Basis] for which the decision's answers hold.
	Basis    string
	Log      Entries
	Task     string
	Position record.Position
}

// ErrForgotten means that a task's history was erased, or is in archives that are not at hand.
var ErrForgotten = errors.New("what the task had said and read is no longer in the log")

func (p Past) history(ctx context.Context) (*history, error) {
	h, err := (&history{id: p.Task, at: record.Position{Task: ledger.None, Actions: ledger.None}}).upTo(ctx, p.Log, p.Position)
	if err == nil && (h.ended || h.at != p.Position || len(h.turns) != p.Question.Task.Turns) {
		err = ErrForgotten
	}
	return h, err
}

// Turns returns what the user had said when the decision was made.
func (p Past) Turns(ctx context.Context) (turns []string, _ error) {
	if p.Question.Task == nil {
		return nil, nil
	}
	h, err := p.history(ctx)
	if err != nil {
		return nil, err
	}
	for _, turn := range h.turns {
		turns = append(turns, turn.Text)
	}
	return turns, nil
}

// Story returns all that the task had said and read when the decision was made.
func (p Past) Story(ctx context.Context) (ground.Story, error) {
	if p.Question.Task == nil {
		return ground.Story{}, nil
	}
	h, err := p.history(ctx)
	if err != nil {
		return ground.Story{}, err
	}
	story := h.story(make([]ground.Result, len(h.results)))
	for n := range story.Results {
		if story.Results[n], err = h.fetch(ctx, p.Log, n); err != nil {
			return ground.Story{}, err
		}
	}
	return story, nil
}

// A Draft is a policy that is not in force, compiled to say what it would have
// decided. It reaches no model's endpoint and no database.
type Draft struct {
	*snapshot.Snapshot
	Basis     string
	Verifiers *builtin.Verifiers

	prepared sync.Once
}

// A Drafter compiles drafts, which share its model and its solver.
type Drafter struct {
	options   snapshot.Options
	verifiers *builtin.Verifiers
}

// NewDrafter returns a drafter for the settings c. The caller closes it.
func NewDrafter(c config.Config) *Drafter {
	c.Models.Embeddings, c.Models.Judge = config.Endpoint{}, config.Endpoint{}
	c.Verifiers.Database, c.Verifiers.Databases = "", nil
	d := &Drafter{Options(c, nil), builtin.NewVerifiers(c.Verifiers)}
	d.options.Models.KeepAll("") // in memory, since the same words come up under each draft
	return d
}

// Close ends the solver.
func (d *Drafter) Close() { d.verifiers.Close() }

// Draft compiles a policy.
func (d *Drafter) Draft(ctx context.Context, source *snapshot.Source) (*Draft, error) {
	snap, stored, err := source.Compile(ctx, d.options)
	if err != nil {
		return nil, err
	}
	basis, err := snapshot.Basis(stored)
	return &Draft{Snapshot: snap, Basis: basis, Verifiers: d.verifiers}, err
}

// Prepare loads the model and reads the tools, outside the time of any one
// decision. If that fails, so do the decisions that need it, with the cause.
func (d *Draft) Prepare(ctx context.Context, matcher string) {
	d.prepared.Do(func() { _ = d.Ground.Prepare(ctx, matcher) })
}

// Rework returns p as the draft would have decided it. Recorded answers that
// still hold are used, and the others are worked out again from the task's
// history. If that cannot be done, the error wraps [builtin.ErrNotRecorded].
func (d *Draft) Rework(ctx context.Context, p Past) (Past, error) {
	if tape, err := builtin.Replay(p.Answers); err == nil && p.Basis == d.Basis { // this reads no history
		if outcome, err := Decide(ctx, d.Snapshot, Situation{Question: p.Question, Tape: tape}); err == nil {
			p.Outcome = &outcome
			return p, nil
		}
	}
	tape, err := builtin.Rework(p.Answers, p.Basis == d.Basis)
	if err != nil {
		return p, err
	}
	if p.Outcome != nil && p.Outcome.Grounding != "off" {
		d.Prepare(ctx, p.Question.Overrides.Matcher)
	}
	s := Situation{Question: p.Question, Tape: tape, Verifiers: d.Verifiers}
	s.Recall = func(ctx context.Context) (ground.Story, *ground.Reader, error) {
		story, err := p.Story(ctx)
		return story, d.Ground.NewReader(), err
	}
	if p.Question.Task != nil {
		h, err := p.history(ctx)
		if err != nil {
			return p, fmt.Errorf("%w that is sure to hold: %w", builtin.ErrNotRecorded, err)
		}
		s.Story.Turns = h.turns
		s.Earlier = func(context.Context) ([]builtin.EarlierCall, error) { return h.earlier(d.Registry), nil }
	}
	outcome, err := Decide(ctx, d.Snapshot, s)
	switch missing, unproved := tape.Missing(), unavailableIn(&outcome); {
	case err != nil && missing != nil:
		return p, missing
	case err != nil:
		return p, err
	case unproved != "" && unavailableIn(p.Outcome) == "":
		return p, fmt.Errorf("%w, and %s", builtin.ErrNotRecorded, unproved)
	}
	p.Outcome, p.Answers, p.Basis = &outcome, tape.Answers(), d.Basis
	return p, nil
}

// unavailableIn returns what an outcome says of a solver or a database that gave no answer.
func unavailableIn(o *record.Outcome) string {
	if o != nil {
		if i := slices.IndexFunc(o.Reasons, func(r call.Reason) bool { return r.Code == call.Unavailable && r.Stage != "ground" }); i >= 0 {
			return o.Reasons[i].Message
		}
	}
	return ""
}
