package gate

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/groundwall/groundwall/plugin/internal/ground"
)

// An analysis is what grounding has read of a task, under one snapshot's index.
// A task has none until a rule asks for it. It fetches each result once, from
// the [shelf] or the ledger, and only its reader keeps the text.
type analysis struct {
	reader *ground.Reader
	// arguments is about how many bytes the results' arguments hold.
	arguments atomic.Int64

	mu      sync.Mutex
	results []ground.Result // that the reader has read, without their values
	shelved int             // how many of them are in full volumes
}

// analysed returns the task's analysis under index, which may be a new one.
func (t *task) analysed(index *ground.Index) *analysis {
	for {
		a := t.analysis.Load()
		if a != nil && a.reader.Index() == index {
			return a
		}
		t.analysis.CompareAndSwap(a, &analysis{reader: index.NewReader()})
	}
}

// story has the reader catch up with h, and returns the story to ask it about.
// What it has read stays read, even if the deadline comes first.
func (a *analysis) story(ctx context.Context, s shelf, h *history) (ground.Story, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.results) < len(h.results) {
		if err := a.readVolume(ctx, s, h); err != nil {
			return ground.Story{}, err
		}
	}
	return h.story(a.results[:len(h.results):len(h.results)]), nil
}

// readVolume reads to the end of the volume in hand: from the shelf if that has it, or else from the ledger.
func (a *analysis) readVolume(ctx context.Context, s shelf, h *history) error {
	volume, full := firstVolume(h.results[a.shelved:])
	var kept []ground.Result
	if full && len(a.results) == a.shelved {
		kept = s.take(volume)
	}
	for _, result := range kept {
		if err := a.read(ctx, h, result); err != nil {
			return err
		}
	}
	for n := len(a.results); n < a.shelved+len(volume); n++ {
		result, err := h.fetch(ctx, s.ledger, n)
		if err == nil {
			err = a.read(ctx, h, result)
		}
		if err != nil {
			return err
		}
	}
	if !full {
		return nil
	}
	if kept == nil {
		s.put(volume, a.results[a.shelved:], func(i int) ground.Layout { return a.reader.Layout(a.shelved + i) })
	}
	a.shelved += len(volume)
	return nil
}

func (a *analysis) read(ctx context.Context, h *history, result ground.Result) error {
	results := append(a.results, result)
	// No model is needed for this. It is left to the rules that ask for one.
	if err := a.reader.Read(ctx, h.story(results), ground.Lexical); err != nil {
		return err
	}
	results[len(results)-1].Value = nil
	a.results = results
	a.arguments.Add(int64(sizeOf(result.Arguments)))
	return nil
}

// story returns the task's words with these results.
func (h *history) story(results []ground.Result) ground.Story {
	return ground.Story{Turns: h.turns, Attributes: h.given(), Results: results}
}

// fetch returns the task's nth result.
func (h *history) fetch(ctx context.Context, log Entries, n int) (ground.Result, error) {
	e, err := log.Entry(ctx, h.results[n].seq)
	if err != nil {
		return ground.Result{}, err
	}
	if e.Erased {
		return ground.Result{}, fmt.Errorf("%w: what it read was erased", ErrNoTask)
	}
	read, whole, err := readResult(e)
	if err == nil && !whole && !h.partial {
		err = fmt.Errorf("the result in ledger entry %d cannot be read", e.Seq)
	}
	read.AfterTurn = h.results[n].afterTurn
	return read, err
}

// size returns about how many bytes a holds. It may be nil.
func (a *analysis) size() int {
	if a == nil {
		return 0
	}
	return a.reader.Size() + int(a.arguments.Load())
}

// readAhead analyses a task's new results before the agent can act on them,
// unless its calls have so far done without grounding. A failure costs nothing
// here: the next call meets it again, and is refused.
func (g *Gate) readAhead(ctx context.Context, t *task) {
	p := g.policy.Load()
	if t == nil || p == nil || p.compiled.Ground == nil {
		return
	}
	if t.analysis.Load() == nil && (g.ungrounded(p) || len(t.current.Load().actions) > 0) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, g.config.DecisionTimeout)
	defer cancel()
	if h, err := g.historyOf(ctx, t, false); err == nil && !h.ended {
		_, _ = t.analysed(p.compiled.Ground).story(ctx, g.shelf(p), h)
		g.reweigh(t)
	}
}
