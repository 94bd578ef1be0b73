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

// maxErasedBytes bounds what one transaction overwrites, and so its time under the lock.
const maxErasedBytes = 32 << 20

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
	run := &eraser{Erasure: e, ledger: l, tasks: map[string]bool{}, streams: map[string]bool{}, erased: Erased{Copy: l.leftover()}}
	for _, task := range e.Tasks {
		run.tasks[task] = true
	}
	// The second pass takes what was appended while the first ran, until its erasures landed.
	next, err := run.pass(ctx, 0)
	if err == nil && !e.DryRun {
		_, err = run.pass(ctx, next)
	}
	if err != nil {
		return run.erased, err
	}
	if !e.DryRun {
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
			r.consider(s)
			if len(r.entries) == evidence.MaxErased || len(r.streams) == maxLinks || r.bytes > maxErasedBytes {
				if err := r.commit(ctx); err != nil {
					return 0, err
				}
			}
		}
		next = page[len(page)-1].Seq + 1
	}
	return next, r.commit(ctx)
}

func (r *eraser) consider(s evidence.Stored) {
	if evidence.Blank(s.Private) {
		return
	}
	e, err := s.Open()
	if err != nil && !errors.Is(err, evidence.ErrPrivate) {
		r.unreadable = cmp.Or(r.unreadable, damaged(s.Seq, fmt.Errorf("it was left as it is: %w", err)))
		return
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
		r.entries, r.bytes = append(r.entries, e.Seq), r.bytes+len(s.Private)
		if stream := record.TaskStream(e.Task); e.Task != "" && checkName(stream) == nil {
			r.streams[stream] = true
		}
	}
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
		for i, seq := range r.entries {
			if evidence.Blank(salts[i]) {
				continue // another erasure came first
			}
			b.tx.do(nil, `UPDATE entries SET private = `+r.ledger.store.blank()+` WHERE seq = $1`, seq)
			erased.Entries++
			erased.Bytes += max(0, sizes[i]-evidence.SaltSize)
			if n := len(body.Entries); n > 0 && body.Entries[n-1][1] == seq-1 {
				body.Entries[n-1][1] = seq
			} else {
				body.Entries = append(body.Entries, [2]int64{seq, seq})
			}
		}
		if len(body.Entries) == 0 {
			return nil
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
