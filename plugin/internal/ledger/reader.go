package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// Reader reads a ledger. It needs no private key, and on PostgreSQL no right
// but SELECT. Its methods may run concurrently, and see all that was committed
// before they were called.
type Reader struct {
	store   store
	folder  string // of archive files
	now     func() time.Time
	control atomic.Pointer[control]
	checked atomic.Pointer[time.Time] // when control was last known to be current
}

func (o Options) reader(s store) *Reader {
	r := &Reader{store: s, folder: o.archiveFolder(), now: o.Now}
	if r.now == nil {
		r.now = time.Now
	}
	return r
}

// OpenReader opens a ledger that exists, and changes nothing in it. It opens a
// damaged one too, so that [View.Check] can say what is wrong.
func OpenReader(ctx context.Context, o Options) (*Reader, error) {
	s, found, err := o.openStore(ctx, true)
	if err != nil {
		return nil, err
	}
	if !found {
		err = fmt.Errorf("%w in that database", ErrNoLedger)
	}
	r := o.reader(s)
	if err == nil {
		if _, err = r.refresh(ctx); errors.Is(err, ErrDamaged) {
			err = nil
		} else if err == nil && r.Origin() == "" {
			err = r.View(ctx, func(v *View) error {
				if v.empty() { // its first use is under way, or failed
					return fmt.Errorf("%w in that database", ErrNoLedger)
				}
				return nil
			})
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return r, nil
}

// Close waits for the reads under way, and closes the database.
func (r *Reader) Close() error { return r.store.close() }

const (
	selectEntry  = `SELECT seq, hashes, leaf, private FROM entries WHERE seq = $1`
	selectStream = `SELECT e.seq, e.hashes, e.leaf, e.private FROM streams s JOIN entries e ON e.seq = s.seq WHERE s.name = $1 `
	selectAfter  = selectStream + `AND s.seq > $2 ORDER BY s.seq`
	selectLast   = selectStream + `ORDER BY s.seq DESC LIMIT 1`
	// A stream's clock never falls, so this walks back only as far as it must.
	selectBefore = `SELECT seq FROM streams WHERE name = $1 AND clock < $2 ORDER BY seq DESC LIMIT 1`
	selectSince  = selectStream + `AND s.seq > coalesce((` + selectBefore + `), -1) ORDER BY s.seq`
)

// Entry returns the entry at a position, or ErrNotFound. Like all but a [View],
// it looks only in the database.
func (r *Reader) Entry(ctx context.Context, seq int64) (Entry, error) {
	return one(r.entries(ctx, selectEntry+` AND leaf <> $2`, seq, []byte(evidence.GapLeaf)))
}

// Stream returns the entries of a stream that come after a position, in order.
// Pass None for all of them.
func (r *Reader) Stream(ctx context.Context, name string, after int64) ([]Entry, error) {
	return r.stream(ctx, selectAfter, name, after)
}

// Last returns the latest entry of a stream, or ErrNotFound.
func (r *Reader) Last(ctx context.Context, name string) (Entry, error) {
	return one(r.stream(ctx, selectLast, name))
}

// Since returns the entries of a stream whose time is t or later, in the log's order.
func (r *Reader) Since(ctx context.Context, name string, t time.Time) ([]Entry, error) {
	entries, err := r.stream(ctx, selectSince, name, clockOf(t))
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Time.Before(t) }), err
}

// clockOf saturates, where UnixNano is undefined for distant times.
func clockOf(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

// Head returns the position of a stream's latest entry, or None.
func (r *Reader) Head(ctx context.Context, name string) (int64, error) {
	seq := None
	if checkName(name) != nil {
		return None, nil // no stream has such a name
	}
	err := within(ctx, r.store, reading, func(t tx) error {
		t.do(into(&seq), selectHead, name)
		return nil
	})
	return seq, err
}

func (r *Reader) stream(ctx context.Context, query, name string, args ...any) ([]Entry, error) {
	if checkName(name) != nil {
		return nil, nil // no stream has such a name
	}
	entries, err := r.entries(ctx, query, append([]any{name}, args...)...)
	for _, e := range entries {
		if !slices.Contains(e.Streams, name) {
			return nil, damaged(e.Seq, fmt.Errorf("it does not belong to stream %q", name))
		}
	}
	return entries, err
}

func (r *Reader) entries(ctx context.Context, query string, args ...any) (entries []Entry, err error) {
	err = within(ctx, r.store, reading, func(t tx) error {
		entries, err = readEntries(t, query, args...)
		return err
	})
	return entries, err
}

func readEntries(t tx, query string, args ...any) ([]Entry, error) {
	stored, err := readStored(t, query, args...)
	if err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	entries := make([]Entry, len(stored))
	for i, s := range stored {
		if entries[i], err = s.Open(); err != nil {
			return nil, damaged(s.Seq, err)
		}
	}
	return entries, nil
}

func readStored(t tx, query string, args ...any) ([]evidence.Stored, error) {
	var stored []evidence.Stored
	t.do(func(scan scanner) error {
		var s evidence.Stored
		err := scan(&s.Seq, &s.Hashes, &s.Leaf, &s.Private)
		stored = append(stored, s)
		return err
	}, query, args...)
	err := t.flush()
	return stored, err
}

func one[T any](entries []T, err error) (none T, _ error) {
	if err != nil {
		return none, err
	}
	if len(entries) == 0 {
		return none, ErrNotFound
	}
	return entries[0], nil
}
