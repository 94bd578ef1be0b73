package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// A Tail is the part of a stream that comes after a position.
type Tail struct {
	Stream string
	After  int64
}

// TailSince returns a tail that has all of a stream's entries whose time is t or later.
func (r *Reader) TailSince(ctx context.Context, name string, t time.Time) (Tail, error) {
	tail := Tail{name, None}
	err := within(ctx, r.store, reading, func(x tx) error {
		x.do(into(&tail.After), selectBefore, name, clockOf(t))
		return nil
	})
	return tail, err
}

// Leaves returns up to limit entries from the start of each tail, in one round
// trip. It reads no private part, so it cannot tell which are erased.
func (r *Reader) Leaves(ctx context.Context, limit int, tails ...Tail) (map[Tail][]Entry, error) {
	const selectLeaves = `SELECT e.seq, e.leaf FROM streams s JOIN entries e ON e.seq = s.seq WHERE s.name = $1 AND s.seq > $2 ORDER BY s.seq LIMIT `
	query, found := fmt.Sprint(selectLeaves, limit), make(map[Tail][]Entry, len(tails))
	err := within(ctx, r.store, viewing, func(t tx) error {
		for _, tail := range tails {
			if _, asked := found[tail]; asked || checkName(tail.Stream) != nil {
				continue
			}
			found[tail] = nil
			t.do(func(scan scanner) error {
				var s evidence.Stored
				if err := scan(&s.Seq, &s.Leaf); err != nil {
					return err
				}
				e, err := s.Open()
				if err != nil {
					return damaged(s.Seq, err)
				}
				e.Erased = false
				found[tail] = append(found[tail], e)
				return nil
			}, query, tail.Stream, tail.After)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	return found, nil
}
