package ledger

import (
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// ScanBack calls f with the entries of the database that come before a position,
// the latest first, as they are stored. It stops at f's first error.
func (v *View) ScanBack(before int64, f func(evidence.Stored) error) error {
	for limit := 16; ; {
		page, err := readRows(v.tx, `SELECT seq, hashes, leaf, private FROM entries WHERE seq < $1 ORDER BY seq DESC LIMIT $2`, before, limit)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, s := range page {
			if s.Gap() {
				continue
			}
			if err := f(s); err != nil {
				return err
			}
		}
		before, limit = page[len(page)-1].Seq, min(2*len(page), pageEntries)
	}
}

// Seek returns about where the database's entries from a time on begin. It is no
// nearer than the clocks of the gates agree, and than a decision takes.
func (v *View) Seek(t time.Time) (seq int64, failed error) {
	at := sort.Search(int(v.size), func(i int) bool {
		s, err := one(readStored(v.tx, `SELECT seq, hashes, leaf, private FROM entries WHERE seq >= $1 AND leaf <> $2 ORDER BY seq LIMIT 1`, i, []byte(evidence.GapLeaf)))
		if errors.Is(err, ErrNotFound) {
			return true
		} else if err != nil {
			failed = fmt.Errorf("reading the ledger: %w", err)
		}
		e, _ := s.Open() // whoever reads the entries finds any damage
		return !e.Time.Before(t)
	})
	return int64(at), failed
}

// First returns the earliest entry of a stream that the database has, or ErrNotFound.
func (v *View) First(name string) (Entry, error) {
	if checkName(name) != nil {
		return Entry{}, ErrNotFound
	}
	return one(readEntries(v.tx, selectStream+`ORDER BY s.seq LIMIT 1`, name))
}
