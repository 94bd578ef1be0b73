package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"
)

const (
	maxQueue      = 4096 // changes that wait for the writer
	maxBatch      = 512  // entries after which a transaction takes no more changes
	maxBatchBytes = 8 << 20
)

// request is a change on its way through the writer.
type request struct {
	ctx      context.Context // tells the writer that nobody waits any more
	entries  []*prepared
	expect   map[string]int64
	receipts []Receipt
	err      error
	done     chan struct{}
}

// Append adds the entries of c at consecutive positions, and returns when they
// are durable. Concurrent changes share a transaction, and succeed or fail on
// their own conditions: [*ConflictError], [*BudgetError]. After [ErrUncertain]
// the entries may be in the log; after any other error they are not.
func (l *Ledger) Append(ctx context.Context, c Change) ([]Receipt, error) {
	entries, err := c.prepare()
	if err != nil {
		return nil, err
	}
	r := &request{ctx: ctx, entries: entries, expect: maps.Clone(c.Expect), done: make(chan struct{})}
	if err := l.enqueue(r); err != nil {
		return nil, err
	}
	select {
	case <-r.done:
		return r.receipts, r.err
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: %w", ErrUncertain, ctx.Err())
	}
}

func (l *Ledger) enqueue(r *request) error {
	l.closing.RLock()
	defer l.closing.RUnlock()
	if l.closed {
		return ErrClosed
	}
	if err := r.ctx.Err(); err != nil {
		return err
	}
	select {
	case l.queue <- r:
		return nil
	default:
		return ErrBusy
	}
}

// run is the writer. Whatever arrives during one commit makes up the next.
func (l *Ledger) run() {
	defer close(l.stopped)
	for first := range l.queue {
		linger()
		requests := l.gather(first)
		err := l.commit(requests)
		l.outage.observe(err, steadyAfter)
		for _, r := range requests {
			if err != nil {
				// A refusal too may have rested on an entry that is now lost.
				r.receipts, r.err = nil, fmt.Errorf("writing to the ledger: %w", err)
			}
			close(r.done)
		}
	}
}

// linger lets callers that are ready to run join the next commit. They may need
// several turns to get here. While a processor is free it takes no time.
func linger() {
	const turns, patience = 8, 3 * time.Millisecond
	for n, start := 0, time.Now(); n < turns && time.Since(start) < patience; n++ {
		runtime.Gosched()
	}
}

func (l *Ledger) gather(r *request) (requests []*request) {
	for entries, size := 0, 0; r != nil; {
		requests = append(requests, r)
		for _, e := range r.entries {
			entries++
			size += len(e.leaf) + len(e.private)
		}
		if entries >= maxBatch || size >= maxBatchBytes {
			break
		}
		select {
		case r = <-l.queue:
		default:
			r = nil
		}
	}
	return requests
}

func (l *Ledger) commit(requests []*request) error {
	var expected []string
	for _, r := range requests {
		expected = slices.AppendSeq(expected, maps.Keys(r.expect))
	}
	slices.Sort(expected)
	return l.write(context.Background(), writing, func(b *batch) error {
		if b.control.seal != nil {
			return ErrSealed
		}
		for _, r := range requests {
			if r.err = r.ctx.Err(); r.err != nil {
				continue
			}
			r.receipts, r.err = b.apply(r.entries, r.expect)
			if r.err != nil && !refusal(r.err) {
				return r.err
			}
		}
		return nil
	}, slices.Compact(expected)...)
}

// refusal reports whether err concerns one change and not the transaction.
func refusal(err error) bool {
	var conflict *ConflictError
	var budget *BudgetError
	return errors.As(err, &conflict) || errors.As(err, &budget)
}
