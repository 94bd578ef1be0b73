package gate

import (
	"context"

	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// An Account is what a person needs, beside the [Hold], to judge a held call.
type Account struct {
	// Tool is nil if it is no longer pinned.
	Tool *registry.Tool
	// Turns are those of the task as it is now.
	Turns []ground.Turn
	// Explanation is as of the moment when the call was held. It is empty without a task.
	ground.Explanation
	// Partial says that the agent may have read more than the gate has seen.
	Partial bool
}

// Entry returns the position of the entry that held the call.
func (h Hold) Entry() int64 { return h.seq }

// Account says what a held call does, and where its values came from. It asks no model.
func (g *Gate) Account(ctx context.Context, hold Hold) (a Account, _ error) {
	p, err := g.policyOf(ctx, hold.bundle)
	if err != nil {
		return a, err
	}
	q := hold.decision.Question
	a.Tool, _ = find(p.compiled, q.Name, q.Live)
	if a.Partial = q.History != record.HistoryComplete; hold.task == nil {
		return a, nil
	}
	now := hold.task.current.Load()
	if a.Turns = now.turns; a.Tool == nil || p.compiled.Ground == nil {
		return a, nil
	}

	ctx, cancel := context.WithTimeout(ctx, g.config.DecisionTimeout)
	defer cancel()
	start := &history{task: hold.task, id: hold.Task, at: record.Position{Task: ledger.None, Actions: ledger.None}}
	then, err := start.upTo(ctx, g.ledger.Reader, hold.position)
	if err != nil {
		return a, err
	}
	defer g.reweigh(hold.task)
	analysis := hold.task.analysed(p.compiled.Ground)
	story, err := analysis.story(ctx, g.shelf(p), then)
	if err == nil {
		a.Explanation, err = analysis.reader.Explain(ctx, ground.Call{Story: story, Tool: a.Tool, Arguments: q.Arguments, Matcher: ground.Lexical})
	}
	return a, err
}
