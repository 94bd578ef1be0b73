package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// These bound what one transaction overwrites, and how far apart that lies, and
// so its time under the lock.
const (
	maxErasedBytes = 32 << 20
	maxErasedSpan  = 16 * stepEntries
)

// Erasure selects the entries that meet all the conditions given, of which
// there must be one. The policy in a snapshot entry is never erased.
type Erasure struct {
	Tasks  []string         // entries of any of these tasks; empty but not nil selects none
	Before time.Time        // entries older than this
	Select func(Entry) bool // entries for which it is true
	Reason string           // kept for ever, in the erasure entries
	DryRun bool             // only count
}

// Erased counts what an erasure removed.
type Erased struct {
	Entries int64 `json:"entries"`
	Bytes   int64 `json:"bytes"`
	// Copy is a file in the state folder that may still hold the text: the
	// SQLite ledger from before a move to PostgreSQL.
	Copy string `json:"copy,omitempty"`
}

// Erase removes private parts, and appends erasure entries that list them.
// Those join the stream of each task concerned, so that its gates notice.
// Leaves and proofs do not change. When it returns nil, no file of a SQLite
// ledger has the text; after an error, run it again.
func (l *Ledger) Erase(ctx context.Context, e Erasure) (Erased, error) {
	if e.Tasks == nil && e.Before.IsZero() && e.Select == nil {
		return Erased{}, errors.New("an erasure must say which entries it is for")
	}
	if err := checkReason(e.Reason); err != nil {
		return Erased{}, err
	}
	run := l.newEraser(e)
	// The second pass takes what was appended while the first ran, until its erasures landed.
	next, err := run.pass(ctx, 0)
	if err == nil && !e.DryRun {
		_, err = run.pass(ctx, next)
	}
	if err != nil {
		return run.erased, err
	}
	if !e.DryRun {
		l.dropDerived()
		if err := l.store.scrub(ctx); err != nil {
			return run.erased, fmt.Errorf("the erasure is recorded, but the database still has copies of the text, so erase again: %w", err)
		}
	}
	return run.erased, run.unreadable
}

func checkReason(reason string) error {
	if len(reason) > maxName {
		return fmt.Errorf("the reason is over %d bytes", maxName)
	}
	return nil
}

// eraser gathers selected entries, and erases them a transaction at a time.
type eraser struct {
	Erasure
	ledger     *Ledger
	tasks      map[string]bool
	erased     Erased
	unreadable error // the first entry of which nobody can say whether it is meant

	entries []int64
	bytes   int
	streams map[string]bool
}

func (l *Ledger) newEraser(e Erasure) *eraser {
	r := &eraser{Erasure: e, ledger: l, tasks: map[string]bool{}, streams: map[string]bool{}, erased: Erased{Copy: l.leftover()}}
	for _, task := range e.Tasks {
		r.tasks[task] = true
	}
	return r
}

// text is an entry that has a private part.
type text struct {
	seq   int64
	task  string
	time  time.Time
	bytes int
}

// take adds a text to the next transaction. Texts must come in the log's order.
func (r *eraser) take(ctx context.Context, x text) error {
	if n := len(r.entries); n == stepEntries || len(r.streams) == maxLinks || r.bytes > maxErasedBytes || n > 0 && x.seq > r.entries[0]+maxErasedSpan {
		if err := r.commit(ctx); err != nil {
			return err
		}
	}
	r.entries, r.bytes = append(r.entries, x.seq), r.bytes+x.bytes
	if stream := record.TaskStream(x.task); x.task != "" && checkName(stream) == nil {
		r.streams[stream] = true
	}
	return nil
}

// pass erases from a position to the present end of the log, which it returns.
// It holds no transaction between pages.
func (r *eraser) pass(ctx context.Context, next int64) (int64, error) {
	var end int64
	if err := r.ledger.View(ctx, func(v *View) error { end = v.Size(); return nil }); err != nil {
		return 0, err
	}
	for next < end {
		var page []evidence.Stored
		err := within(ctx, r.ledger.store, reading, func(t tx) (err error) {
			page, err = readPage(t, next, pageEntries)
			return err
		})
		if err != nil || len(page) == 0 {
			return 0, cmp.Or(err, ErrRolledBack)
		}
		for _, s := range page {
			if err := r.consider(ctx, s); err != nil {
				return 0, err
			}
		}
		next = page[len(page)-1].Seq + 1
	}
	return next, r.commit(ctx)
}

func (r *eraser) consider(ctx context.Context, s evidence.Stored) error {
	if evidence.Blank(s.Private) {
		return nil
	}
	e, err := s.Open()
	if err != nil && !errors.Is(err, evidence.ErrPrivate) {
		r.unreadable = cmp.Or(r.unreadable, damaged(s.Seq, fmt.Errorf("it was left as it is: %w", err)))
		return nil
	}
	switch {
	case e.Kind == record.KindSnapshot,
		r.Tasks != nil && (e.Task == "" || !r.tasks[e.Task]),
		!r.Before.IsZero() && !e.Time.Before(r.Before),
		r.Select != nil && !r.Select(e):
	case r.DryRun:
		r.erased.Entries++
		r.erased.Bytes += int64(len(e.Private))
	default:
		return r.take(ctx, text{e.Seq, e.Task, e.Time, len(s.Private)})
	}
	return nil
}

func (r *eraser) commit(ctx context.Context) error {
	if len(r.entries) == 0 {
		return nil
	}
	erased := r.erased
	err := r.ledger.write(ctx, writing, func(b *batch) error {
		salts, sizes := make([][]byte, len(r.entries)), make([]int64, len(r.entries))
		for i, seq := range r.entries {
			b.tx.do(into(&salts[i], &sizes[i]), `SELECT substr(private, 1, 32), coalesce(length(private), 0) FROM entries WHERE seq = $1`, seq)
		}
		if err := b.tx.flush(); err != nil {
			return err
		}
		body := record.Erasure{Reason: r.Reason}
		var present []int64
		for i, seq := range r.entries {
			if evidence.Blank(salts[i]) {
				continue // another erasure came first
			}
			present = append(present, seq)
			erased.Entries++
			erased.Bytes += max(0, sizes[i]-evidence.SaltSize)
			if n := len(body.Entries); n > 0 && body.Entries[n-1][1] == seq-1 {
				body.Entries[n-1][1] = seq
			} else {
				body.Entries = append(body.Entries, [2]int64{seq, seq})
			}
		}
		if len(present) == 0 {
			return nil
		}
		if err := r.ledger.store.erase(b.tx, present); err != nil {
			return err
		}
		_, err := b.note(record.KindErasure, body, slices.Collect(maps.Keys(r.streams))...)
		return err
	})
	if err == nil {
		r.erased, r.entries, r.bytes = erased, r.entries[:0], 0
		clear(r.streams)
	}
	return err
}

func (l *Ledger) leftover() string {
	path := filepath.Join(l.options.State, databaseFile)
	if _, err := os.Stat(path); err != nil || l.options.URL == "" {
		return ""
	}
	return path
}
