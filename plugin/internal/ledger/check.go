package ledger

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"os"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/groundwall/groundwall/plugin/internal/ledger/archive"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// Check holds every stored field against the leaves, and the leaves against
// the checkpoint, in flat memory. Damage goes to a.Report, and the check goes
// on; an error means that it could not finish. If visit is not nil it gets
// each entry in order, with the error of [evidence.Checker.Add]. Archives that
// are not at hand are no damage: [View.Extent] tells of them.
func (v *View) Check(a evidence.Audit, visit func(e Entry, damage error) error) (evidence.Summary, error) {
	a.Extent = v.Extent()
	c := &indexCheck{Checker: evidence.NewChecker(a), tx: v.tx, horizon: v.horizon.Before, clock: v.horizon.Clock}
	if v.unchained != nil && !errors.Is(v.unchained, os.ErrNotExist) {
		c.Fault(None, evidence.InArchive, "%v", v.unchained)
	}
	err := v.walk(math.MinInt64, func(s evidence.Stored, live bool) error {
		if len(c.pending) >= pageEntries {
			if err := c.settle(); err != nil {
				return err
			}
		}
		return c.Visit(s, func(e Entry, damage error) error {
			if live {
				c.entry(s, e, damage)
			}
			if visit == nil {
				return nil
			}
			return visit(e, damage)
		})
	})
	if errors.Is(err, archive.ErrDamaged) {
		return c.Abandon(err), nil
	} else if err != nil {
		return evidence.Summary{}, err
	}
	if err := errors.Join(c.settle(), c.head(v), c.remains(v), c.surplus("streams", "name", c.streams), c.surplus("claims", "budget", c.claims)); err != nil {
		return evidence.Summary{}, err
	}
	faults, err := v.store.inspect(v.tx)
	for _, fault := range faults {
		c.Fault(None, evidence.InIndex, "the database says: %s", fault)
	}
	return c.Finish(v.head.checkpoint), err
}

// indexCheck derives again what is stored for speed.
type indexCheck struct {
	*evidence.Checker
	tx              tx
	horizon         int64 // before it, rows cannot be derived from those that are left
	clock           int64
	unsure          bool  // a leaf was unreadable, so the true clock may be later
	streams, claims int64 // rows that the leaves account for
	pending         []func()
}

// entry asks for the rows that an entry should have, and leaves them to settle.
func (c *indexCheck) entry(s evidence.Stored, e Entry, damage error) {
	if damage != nil && !errors.Is(damage, evidence.ErrPrivate) {
		c.unsure = true
		return
	}
	if levels := 1 + bits.TrailingZeros64(^uint64(e.Seq)); len(s.Hashes) != levels*tlog.HashSize { //nolint:gosec // not negative
		c.Fault(e.Seq, evidence.InIndex, "it is not stored with %d hashes", levels)
	}
	c.clock = max(c.clock, e.Time.UnixNano())
	for _, name := range e.Streams {
		c.stream(e.Seq, name, c.clock)
	}
	c.budgets(e)
}

func (c *indexCheck) budgets(e Entry) {
	claims, err := parseClaims(e.Claims)
	if err != nil {
		c.Fault(e.Seq, evidence.InLeaf, "%v", err)
	}
	for i, first := range claims {
		if !slices.ContainsFunc(claims[:i], func(earlier claim) bool { return earlier.Key == first.Key }) {
			c.budget(e, first.Key, claims)
		}
	}
}

func (c *indexCheck) stream(seq int64, name string, want int64) {
	var got *int64
	if checkName(name) == nil {
		c.tx.do(into(&got), `SELECT clock FROM streams WHERE name = $1 AND seq = $2`, name, seq)
	}
	c.pending = append(c.pending, func() {
		if got == nil {
			c.Fault(seq, evidence.InIndex, "it is missing from stream %q", name)
			return
		}
		if c.streams++; seq >= c.horizon && !c.isClock(*got, want) {
			c.Fault(seq, evidence.InIndex, "stream %q has the wrong time for it", name)
		}
	})
}

func (c *indexCheck) isClock(got, want int64) bool { return got == want || c.unsure && got > want }

// budget holds an entry's row against the one before it, so a running total is
// checked without remembering any.
func (c *indexCheck) budget(e Entry, key string, claims []claim) {
	var clock, earlierClock int64
	total, earlierTotal := "", "0"
	c.tx.do(into(&clock, &total), selectClaim, key, e.Seq)
	c.tx.do(into(&earlierClock, &earlierTotal), `SELECT clock, total FROM claims WHERE budget = $1 AND seq < $2 ORDER BY seq DESC LIMIT 1`, key, e.Seq)
	c.pending = append(c.pending, func() {
		want := spending{clock: earlierClock}
		want.total, _ = parseTotal(earlierTotal) // reported with its own entry
		for _, claim := range claims {
			if claim.Key == key {
				want = want.after(claim, e.Time.UnixNano())
			}
		}
		if total != "" {
			c.claims++
		}
		if e.Seq >= c.horizon && (clock != want.clock || total != want.total.String()) {
			c.Fault(e.Seq, evidence.InIndex, "budget %q does not count its claim as the leaf states it", key)
		}
	})
}

func (c *indexCheck) settle() error {
	if err := c.tx.flush(); err != nil {
		return err
	}
	for _, compare := range c.pending {
		compare()
	}
	c.pending = c.pending[:0]
	return nil
}

func (c *indexCheck) remains(v *View) error {
	rows, err := v.remains()
	if errors.Is(err, ErrDamaged) {
		return nil // reported with its entry
	}
	if err == nil && v.horizon.seq != None && rows.digest() != v.horizon.Remains {
		c.Fault(None, evidence.InIndex, remainsChanged)
	}
	return err
}

func (c *indexCheck) head(v *View) error {
	var rows int64
	c.tx.do(into(&rows), `SELECT count(*) FROM head`)
	if err := c.tx.flush(); err != nil {
		return err
	}
	if rows != 1 || v.head.version != schemaVersion || !c.isClock(v.head.clock, c.clock) {
		c.Fault(None, evidence.InIndex, "the ledger's head has the wrong version, time or number of rows")
	}
	checkpoint, err := v.Checkpoint()
	if err != nil {
		return nil // Finish reports it
	}
	if _, matches := v.head.match(checkpoint); !matches || bytes.Count(checkpoint.Note, []byte("\n")) != 5 {
		c.Fault(None, evidence.InIndex, "the ledger's head does not match its checkpoint")
	}
	return nil
}

// surplus names the rows of an index that no leaf asks for, if there are any.
func (c *indexCheck) surplus(table, column string, accounted int64) error {
	var rows int64
	c.tx.do(into(&rows), `SELECT count(*) FROM `+table)
	if err := c.tx.flush(); err != nil || rows == accounted {
		return err
	}
	c.tx.do(func(scan scanner) error {
		var name string
		var s evidence.Stored
		if err := scan(&name, &s.Seq, &s.Hashes, &s.Leaf); err != nil {
			return err
		}
		e, err := s.Open()
		asked := slices.Contains(e.Streams, name)
		if table == "claims" {
			asked = slices.ContainsFunc(e.Claims, func(c record.Claim) bool { return c.Key == name })
		}
		if s.Leaf == nil || s.Gap() || err == nil && !asked { // a damaged leaf was reported already
			c.Fault(s.Seq, evidence.InIndex, "%s lists it under %q, which no leaf asks for", table, name)
		}
		return nil
	}, `SELECT x.`+column+`, x.seq, e.hashes, e.leaf FROM `+table+` x LEFT JOIN entries e ON e.seq = x.seq`)
	return c.tx.flush()
}
