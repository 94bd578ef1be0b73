package gate

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// About how many bytes a task and an entry hold, beside their text.
const (
	taskOverhead  = 2 << 10
	entryOverhead = 256
)

// task is what this process remembers of a task.
type task struct {
	// attempts lets one attempt shut out the others; see [Gate.consistently].
	attempts sync.RWMutex
	// behind says that the ledger has entries that current lacks.
	behind  atomic.Bool
	current atomic.Pointer[history]

	catchingUp sync.Mutex
	analysis   atomic.Pointer[analysis]
	// weighed is the size that the cache knows of.
	weighed atomic.Int64
}

// newTaskCache keeps tasks up to a size in bytes. One that is dropped is read from the ledger again.
func newTaskCache(capacity int) *memo.Cache[string, *task] {
	return memo.New[string](memo.Options[*task]{
		Capacity:  capacity,
		Weight:    func(t *task) int { return int(t.weighed.Load()) },
		MinValues: 4,
	})
}

func (t *task) size() int64 {
	return int64(taskOverhead + t.current.Load().held + t.analysis.Load().size())
}

// reweigh tells the cache if a task has grown or shrunk.
func (g *Gate) reweigh(t *task) {
	if size := t.size(); t.weighed.Swap(size) != size {
		g.tasks.Set(t.current.Load().id, t)
	}
}

// sizeOf returns about how many bytes a JSON value holds.
func sizeOf(v any) int {
	const header, mapHeader = 32, 320
	size := header
	switch v := v.(type) {
	case string:
		size += len(v)
	case []any:
		for _, item := range v {
			size += sizeOf(item)
		}
	case map[string]any:
		size = mapHeader
		for key, member := range v {
			size += header + len(key) + sizeOf(member)
		}
	}
	return size
}

// LongestHistory returns about how many bytes had to be read for the longest
// task that the gate has taken up.
func (g *Gate) LongestHistory() int { return int(g.longest.Load()) }

// task returns the task with an id, open or not.
func (g *Gate) task(ctx context.Context, id string) (*task, error) {
	return g.tasks.Load(ctx, id, func(ctx context.Context) (*task, error) {
		t := new(task)
		t.current.Store(&history{task: t, id: id, at: record.Position{Task: ledger.None, Actions: ledger.None}})
		if isID(id) {
			// Others may be waiting for this load, so it outlives its own request.
			h, err := t.catchUp(context.WithoutCancel(ctx), g.ledger.Reader)
			if err != nil {
				return nil, err
			}
			if h.at.Task != ledger.None {
				t.weighed.Store(t.size())
				g.longest.Store(max(g.longest.Load(), int64(h.bytes+h.held)))
				return t, nil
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
		g.reweigh(t)
	}
	return h, err
}

func (t *task) catchUp(ctx context.Context, log *ledger.Reader) (*history, error) {
	t.catchingUp.Lock()
	defer t.catchingUp.Unlock()
	t.behind.Store(false)
	h, err := t.current.Load().extended(ctx, log)
	if err != nil {
		t.behind.Store(true)
		return nil, err
	}
	if t.current.Store(h); h.ended {
		t.analysis.Store(nil)
	}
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
