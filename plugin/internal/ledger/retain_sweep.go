package ledger

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// sweep takes out of the database the entries between two positions that no
// gate needs, a page at a time. All of them must be in files.
func (a *archiver) sweep(from, to int64) error {
	for from < to {
		var s *step
		err := a.View(a.ctx, func(v *View) (err error) {
			s, err = a.plan(v, from, to)
			return err
		})
		if err != nil {
			return err
		}
		if s.next.Before > a.Before || len(s.gone) > 0 {
			archived := s.next.Before - a.Before
			if err := a.commit(s.next, func(t tx) error { return s.apply(a.store, t) }); err != nil {
				return err
			}
			a.remains, a.Archived, a.Removed = s.remains, a.Archived+archived, a.Removed+int64(len(s.gone))
		}
		from = s.end
	}
	return nil
}

// A step is one transaction of a sweep. It is worked out before the lock is taken.
type step struct {
	end     int64 // the position after its page
	next    record.Archive
	remains remains

	gone    []Entry
	deleted []int64   // rows, of entries and of gaps that merge into larger ones
	gaps    []int64   // entries that become gaps
	closed  []claimAt // the last claims of budgets that are forgotten whole
}

type claimAt struct {
	budget string
	seq    int64
}

func (a *archiver) plan(v *View, from, to int64) (*step, error) {
	if v.horizon.seq != a.seq {
		return nil, errOvertaken
	}
	rows, entries, err := readRemains(v.tx, from, to)
	if err != nil || len(rows) == 0 {
		return nil, cmp.Or(err, ErrRolledBack)
	}
	s := &step{end: rows[len(rows)-1].seq + 1, next: a.Archive, remains: a.remains}
	if s.end > a.Before {
		s.next.Before, s.remains = s.end, append(s.remains, rows...)
		if err := soundClaims(v.tx, entries); err != nil {
			return nil, err
		}
	}
	gone := map[int64]bool{}
	for _, e := range entries {
		s.next.Clock = max(s.next.Clock, e.Time.UnixNano())
		if needed, err := a.needed(v.tx, e, s.next.Before, a.target); err != nil {
			return nil, err
		} else if needed {
			continue
		}
		s.gone, gone[e.Seq] = append(s.gone, e), true
		for _, c := range e.Claims {
			if later, err := claimedAfter(v.tx, claimAt{c.Key, e.Seq}); err != nil {
				return nil, err
			} else if !later {
				s.closed = append(s.closed, claimAt{c.Key, e.Seq})
			}
		}
	}
	if s.end > a.Before || len(gone) > 0 {
		s.remains, s.deleted, s.gaps = s.remains.without(gone)
		s.next.Remains = s.remains.digest()
	}
	return s, nil
}

// soundClaims checks the totals that are about to pass the horizon, after which
// the archive entry vouches for them.
func soundClaims(t tx, entries []Entry) (fault error) {
	c := &indexCheck{tx: t, Checker: evidence.NewChecker(evidence.Audit{Report: func(d evidence.Damage) {
		fault = fmt.Errorf("%w: %w\nhint: run groundwall audit verify", ErrDamaged, d)
	}})}
	for _, e := range entries {
		c.budgets(e)
	}
	if err := c.settle(); err != nil {
		return err
	}
	return fault
}

func claimedAfter(t tx, c claimAt) (bool, error) {
	next := None
	t.do(into(&next, new(int64)), selectNextClaim, c.budget, c.seq)
	err := t.flush()
	return next != None, err
}

func (s *step) apply(db store, t tx) error {
	// A claim made since the plan has built on the total that would go.
	later := None
	for _, c := range s.closed {
		t.do(into(&later, new(int64)), selectNextClaim, c.budget, c.seq)
	}
	if err := t.flush(); err != nil || later != None {
		return cmp.Or(err, errOvertaken)
	}
	for _, e := range s.gone {
		for _, name := range e.Streams {
			t.do(nil, `DELETE FROM streams WHERE name = $1 AND seq = $2`, name, e.Seq)
		}
		for _, c := range e.Claims {
			t.do(nil, `DELETE FROM claims WHERE budget = $1 AND seq = $2`, c.Key, e.Seq)
		}
	}
	for _, seq := range s.deleted {
		t.do(nil, deleteEntry, seq)
	}
	for _, seq := range s.gaps {
		t.do(nil, `UPDATE entries SET leaf = $1, private = NULL WHERE seq = $2`, []byte(evidence.GapLeaf), seq)
	}
	if touched := slices.Concat(s.deleted, s.gaps); len(touched) > 0 {
		return db.wipe(t, slices.Min(touched), slices.Max(touched))
	}
	return nil
}

const deleteEntry = `DELETE FROM entries WHERE seq = $1`
