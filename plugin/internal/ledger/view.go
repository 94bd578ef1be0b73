package ledger

import (
	"context"
	"errors"
	"fmt"
	"math"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/groundwall/groundwall/plugin/internal/ledger/archive"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// A scan holds one page of entries at a time.
const (
	pageEntries = 256
	pageBytes   = 8 << 20
)

// View is the ledger at one moment, whatever is appended or erased meanwhile.
// It reads the archives that are at hand as part of the log.
// It is for one goroutine. Its methods may be called from each other's callbacks.
type View struct {
	tx    tx
	store store
	head  head
	size  int64

	horizon   horizon
	ctx       context.Context // a view lives within one call
	folder    string          // of archive files
	chain     *archive.Chain  // nil until it is needed
	unchained error           // why the chain does not go further back
}

// View calls f with the ledger as it is now. Keep f short of hours: SQLite's
// write-ahead log grows, and an erasure waits, until it returns.
func (r *Reader) View(ctx context.Context, f func(*View) error) error {
	return within(ctx, r.store, viewing, func(t tx) error {
		v, err := newView(r.store, t)
		if err != nil {
			return err
		}
		v.ctx, v.folder = ctx, r.folder
		return f(v)
	})
}

func newView(s store, t tx) (*View, error) {
	v, last := &View{tx: t, store: s, ctx: context.Background()}, None
	v.head.read(t)
	t.do(into(&last), `SELECT seq FROM entries ORDER BY seq DESC LIMIT 1`)
	if err := t.flush(); err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	var err error
	if v.horizon, err = readHorizon(t); errors.Is(err, ErrDamaged) {
		err = nil // a check reports it
	}
	v.size = last + 1
	return v, err
}

func (v *View) empty() bool { return v.size == 0 && len(v.head.checkpoint) == 0 }

// Size is the position after the last entry: their number, if none is missing.
func (v *View) Size() int64 { return v.size }

// Checkpoint returns the stored checkpoint, which covers every entry. Its
// signature is not checked.
func (v *View) Checkpoint() (evidence.Checkpoint, error) {
	c, err := evidence.ParseCheckpoint(v.head.checkpoint)
	if err != nil {
		return c, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return c, nil
}

// Stored returns the entry or gap at a position, as it is stored, or ErrNotFound.
func (v *View) Stored(seq int64) (evidence.Stored, error) {
	s, err := one(readStored(v.tx, selectEntry, seq))
	if seq < v.horizon.Before && (errors.Is(err, ErrNotFound) || s.Gap()) {
		if filed, err := v.archives().Stored(seq); !errors.Is(err, ErrNotFound) {
			return filed, err
		}
	}
	return s, err
}

// Stream returns the entries that the index lists for a stream, as they are stored.
func (v *View) Stream(name string) ([]evidence.Stored, error) {
	if checkName(name) != nil {
		return nil, nil // no stream has such a name
	}
	return readStored(v.tx, selectAfter, name, None)
}

// Scan calls f with each entry and gap from a position on, as it is stored, in
// flat memory. It stops at f's first error.
func (v *View) Scan(from int64, f func(evidence.Stored) error) error {
	return v.walk(from, func(s evidence.Stored, _ bool) error { return f(s) })
}

func (v *View) pages(from int64, f func([]evidence.Stored) error) error {
	for limit := 16; ; {
		page, err := readPage(v.tx, from, limit)
		if err != nil || len(page) == 0 {
			return err
		}
		last := page[len(page)-1].Seq
		if err := f(page); err != nil || last == math.MaxInt64 {
			return err
		}
		from, limit = last+1, min(2*len(page), pageEntries)
	}
}

// readPage returns up to limit entries, and fewer if they are large.
func readPage(t tx, from int64, limit int) ([]evidence.Stored, error) {
	return readRows(t, `SELECT seq, hashes, leaf, private FROM entries WHERE seq >= $1 ORDER BY seq LIMIT $2`, from, limit)
}

func readRows(t tx, query string, from int64, limit int) ([]evidence.Stored, error) {
	page, size := make([]evidence.Stored, 0, limit), 0
	t.do(func(scan scanner) error {
		if size > pageBytes {
			return nil
		}
		var s evidence.Stored
		err := scan(&s.Seq, &s.Hashes, &s.Leaf, &s.Private)
		page, size = append(page, s), size+len(s.Leaf)+len(s.Private)
		return err
	}, query, from, limit)
	if err := t.flush(); err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	return page, nil
}

// Prove returns the proof that an entry is in the log of the view's checkpoint.
func (v *View) Prove(seq int64) (evidence.Proof, error) {
	c, err := v.Checkpoint()
	if err != nil {
		return evidence.Proof{}, err
	}
	if seq < 0 || seq >= c.Size {
		return evidence.Proof{}, fmt.Errorf("entry %d is %w", seq, ErrNotFound)
	}
	path, err := tlog.ProveRecord(c.Size, seq, tlog.HashReaderFunc(v.hashes))
	return evidence.Proof{Seq: seq, Path: path, Checkpoint: c}, err
}

// ProveExtends returns the proof that the log of the view's checkpoint begins
// with its first size entries, for [evidence.Checkpoint.Extends].
func (v *View) ProveExtends(size int64) (tlog.TreeProof, error) {
	c, err := v.Checkpoint()
	if err != nil {
		return nil, err
	}
	if size < 1 || size > c.Size {
		return nil, fmt.Errorf("the log has %d entries, so it does not extend one of %d", c.Size, size)
	}
	return tlog.ProveTree(c.Size, size, tlog.HashReaderFunc(v.hashes))
}

// hashes finds each subtree's hash with the entry that completed it.
func (v *View) hashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		level, n := tlog.SplitStoredHashIndex(index)
		seq := (n+1)<<level - 1
		var stored []byte
		v.tx.do(into(&stored), selectHashes, seq)
		if err := v.tx.flush(); err != nil {
			return nil, err
		}
		if stored == nil && seq < v.horizon.Before {
			filed, err := v.archives().Stored(seq)
			if err != nil {
				return nil, fmt.Errorf("the proof needs the archive of entry %d: %w", seq, err)
			}
			stored = filed.Hashes
		}
		if len(stored) < (level+1)*tlog.HashSize {
			return nil, damaged(seq, fmt.Errorf("it lacks the hash of level %d", level))
		}
		hashes[i] = tlog.Hash(stored[level*tlog.HashSize:])
	}
	return hashes, nil
}
