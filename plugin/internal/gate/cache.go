package gate

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

const (
	// cachedTaskBytes bounds the tasks kept in memory, by the size of their
	// entries. One that is dropped is read from the ledger again.
	cachedTaskBytes = 32 << 20
	taskOverhead    = 8 << 10 // its analysis, mostly
)

// task is what this process remembers of a task.
type task struct {
	// attempts lets one attempt shut out the others; see [Gate.consistently].
	attempts sync.RWMutex
	// behind says that the ledger has entries that current lacks.
	behind  atomic.Bool
	current atomic.Pointer[history]

	mu       sync.Mutex // guards catching up, and what follows
	index    *ground.Index
	analysis *ground.Reader
}

func newTaskCache() *memo.Cache[string, *task] {
	return memo.New[string](memo.Options[*task]{
		Capacity:  cachedTaskBytes,
		Weight:    func(t *task) int { return t.current.Load().bytes + taskOverhead },
		MinValues: 4,
	})
}

// task returns the task with an id, open or not.
func (g *Gate) task(ctx context.Context, id string) (*task, error) {
	return g.tasks.Load(ctx, id, func(ctx context.Context) (*task, error) {
		t := new(task)
		t.current.Store(&history{task: t, id: id, at: record.Position{Task: ledger.None, Actions: ledger.None}})
		if isID(id) {
			// Others may be waiting for this load, so it outlives its own request.
			if h, err := t.catchUp(context.WithoutCancel(ctx), g.ledger.Reader); err != nil || h.at.Task != ledger.None {
				return t, err
			}
		}
		return nil, fmt.Errorf("%w: the ledger has no task %.64q", ErrNoTask, id)
	})
}

// historyOf returns the history of t, or nil if t is. Unless fresh is set, it
// may lack what other processes have added.
func (g *Gate) historyOf(ctx context.Context, t *task, fresh bool) (*history, error) {
	if t == nil {
		return nil, nil
	}
	if !fresh && !t.behind.Load() {
		return t.current.Load(), nil
	}
	h, err := t.catchUp(ctx, g.ledger.Reader)
	if err == nil {
		g.tasks.Set(h.id, t) // weighs it again
	}
	return h, err
}

func (t *task) catchUp(ctx context.Context, log *ledger.Reader) (*history, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.behind.Store(false)
	h, err := t.current.Load().extended(ctx, log)
	if err != nil {
		t.behind.Store(true)
		return nil, err
	}
	t.current.Store(h)
	return h, nil
}

// lock takes the task for one attempt, and returns the function that ends it.
func (t *task) lock(alone bool) (unlock func()) {
	if alone {
		t.attempts.Lock()
		return t.attempts.Unlock
	}
	t.attempts.RLock()
	return t.attempts.RUnlock
}

// reader returns the analysis of the task's text under a snapshot's index.
func (t *task) reader(index *ground.Index) *ground.Reader {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.index != index {
		t.index, t.analysis = index, index.NewReader()
	}
	return t.analysis
}
