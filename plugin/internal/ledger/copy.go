package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// copyTo writes the view's rows, as they are, into the empty tables of to.
func (v *View) copyTo(to tx) error {
	for _, table := range []struct {
		columns     int
		read, write string
	}{
		// In order, so that SQLite never moves a row: see sqliteStore.wipe.
		{4, `SELECT seq, hashes, leaf, private FROM entries ORDER BY seq`, insertEntry},
		{3, `SELECT name, seq, clock FROM streams`, insertStream},
		{4, `SELECT budget, seq, clock, total FROM claims`, insertClaim},
		{4, `SELECT size, checkpoint, edge, clock FROM head`, updateHead},
	} {
		rows, size := 0, 0
		v.tx.do(func(scan scanner) error {
			values, dest := make([]any, table.columns), make([]any, table.columns)
			for i := range dest {
				dest[i] = &values[i]
			}
			if err := scan(dest...); err != nil {
				return err
			}
			if last, ok := values[table.columns-1].([]byte); ok && evidence.Blank(last) {
				values[table.columns-1] = nil // an erased private part gives its room back
			} else {
				size += len(last)
			}
			to.do(nil, table.write, values...)
			if rows++; rows < pageEntries && size < pageBytes {
				return nil
			}
			rows, size = 0, 0
			return to.flush()
		}, table.read)
		if err := errors.Join(v.tx.flush(), to.flush()); err != nil {
			return fmt.Errorf("copying the ledger: %w", err)
		}
	}
	return nil
}

// sound returns the view's first fault, if it has one.
func (v *View) sound() error {
	var first error
	summary, err := v.Check(evidence.Audit{Report: func(d evidence.Damage) {
		if first == nil {
			first = d
		}
	}}, nil)
	if err != nil || first == nil {
		return err
	}
	return fmt.Errorf("%w (faults: %d; the first: %w)", ErrDamaged, summary.Faults, first)
}

func requireEmpty(s store, t tx) error {
	v, err := newView(s, t)
	if err == nil && !v.empty() {
		return errors.New("the destination already holds a ledger, and none is ever overwritten: use a new state folder or database")
	}
	return err
}

// load fills this ledger, which must be empty, from another and lets f append
// to it, all in one transaction.
func (l *Ledger) load(ctx context.Context, from *View, f func(*batch) error) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return within(ctx, l.store, loading, func(t tx) error {
		if err := requireEmpty(l.store, t); err != nil {
			return err
		}
		if err := from.copyTo(t); err != nil {
			return err
		}
		return l.writeIn(t, f, nil)
	})
}
