package ledger

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// remains are the rows before the horizon: the entries that gates still need,
// and the gaps between them. The tree shows that they are true. Only the digest
// in the archive entry shows that none has been turned into a gap, and that a
// budget's total is still the sum of claims that are gone.
type remains []remnant

type remnant struct {
	seq           int64
	gap, snapshot bool
	// Digests of its stored hashes, and of its rows in the table of claims.
	hashes, totals [sha256.Size]byte
}

const remainsChanged = "the entries and totals that it kept from before the archives are not those that its archive entry names"

func (rs remains) digest() string {
	sum, row := sha256.New(), []byte{}
	for _, r := range rs {
		row = binary.AppendVarint(row[:0], r.seq)
		if row = append(append(row, r.hashes[:]...), 0); !r.gap {
			row = append(append(row[:len(row)-1], 1), r.totals[:]...)
		}
		sum.Write(row)
	}
	return evidence.Name(tlog.Hash(sum.Sum(nil)))
}

// without returns what remains once some entries have gone, with the rows to
// delete for that and the entries to turn into gaps.
func (rs remains) without(gone map[int64]bool) (left remains, deleted, gaps []int64) {
	left = make(remains, 0, len(rs))
	for next := int64(0); len(rs) > 0; {
		run := slices.IndexFunc(rs, func(r remnant) bool { return !r.gap && !gone[r.seq] })
		if run == 0 {
			left, next, rs = append(left, rs[0]), rs[0].seq+1, rs[1:]
			continue
		} else if run < 0 {
			run = len(rs)
		}
		// Gaps only ever merge, so each new one lies where a row is already.
		wanted := evidence.Gaps(next, rs[run-1].seq+1)
		for _, r := range rs[:run] {
			if !slices.Contains(wanted, r.seq) {
				deleted = append(deleted, r.seq)
				continue
			}
			if !r.gap {
				gaps = append(gaps, r.seq)
			}
			left = append(left, remnant{seq: r.seq, gap: true, hashes: r.hashes})
		}
		rs = rs[run:]
	}
	return left, deleted, gaps
}

// remains reads all the rows before the view's horizon.
func (v *View) remains() (all remains, _ error) {
	for from := int64(0); ; from = all[len(all)-1].seq + 1 {
		rows, _, err := readRemains(v.tx, from, v.horizon.Before)
		if err != nil || len(rows) == 0 {
			return all, err
		}
		all = append(all, rows...)
	}
}

// readRemains returns the next rows between two positions, and the entries among them, without text.
func readRemains(t tx, from, to int64) (rows remains, entries []Entry, _ error) {
	page, err := readStored(t, `SELECT seq, hashes, leaf, NULL FROM entries WHERE seq >= $1 AND seq < $2 ORDER BY seq LIMIT $3`, from, to, stepEntries)
	if err != nil {
		return nil, nil, err
	}
	rows = make(remains, len(page))
	for i, s := range page {
		row := &rows[i]
		if *row = (remnant{seq: s.Seq, gap: s.Gap(), hashes: sha256.Sum256(s.Hashes)}); row.gap {
			continue
		}
		e, err := s.Open()
		if err != nil {
			return nil, nil, damaged(s.Seq, err)
		}
		entries, row.snapshot = append(entries, e), e.Kind == record.KindSnapshot
		for _, c := range e.Claims {
			t.do(func(scan scanner) error {
				var clock int64
				var total string
				err := scan(&clock, &total)
				row.totals = sha256.Sum256(fmt.Appendf(row.totals[:], "%q %d %s", c.Key, clock, total))
				return err
			}, selectClaim, c.Key, e.Seq)
		}
	}
	return rows, entries, t.flush()
}
