package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

// Retained counts what one round of retention did.
type Retained struct {
	Erased   int64 `json:"erased"`   // entries that lost their text
	Archived int64 `json:"archived"` // entries that went into files
	Removed  int64 `json:"removed"`  // entries that left the database
	Deleted  int64 `json:"deleted"`  // entries whose files were deleted
}

// retainer is what a process remembers from one round to the next.
type retainer struct {
	mu sync.Mutex // one round at a time
	// Before next, only the entries in waiting have text.
	next    int64
	waiting []text
	dirty   bool // the database may still have copies of what a round removed

	stop       context.CancelFunc
	background sync.WaitGroup
}

// round is one application of the retention settings, at one time.
type round struct {
	*Ledger
	Retained
	ctx   context.Context // a round lives within one call
	now   time.Time
	tasks map[string]taskFate
}

// errOvertaken ends a round when the log is no longer as the round read it.
var errOvertaken = errors.New("another process is archiving")

// Retain does what [Options.Retention] asks for by now. It erases old text,
// moves old entries into archive files, and deletes old files. It holds the
// log's lock only for short steps, each of which leaves a ledger that passes
// its check, so it may be interrupted, and may run in several processes at once.
func (l *Ledger) Retain(ctx context.Context) (Retained, error) {
	l.retainer.mu.Lock()
	defer l.retainer.mu.Unlock()
	keep, r := l.options.Retention, &round{Ledger: l, ctx: ctx, now: l.now(), tasks: map[string]taskFate{}}
	l.expireDerived()
	var err error
	if age := cmp.Or(keep.Text, keep.Entries); age > 0 {
		err = r.eraseText(r.now.Add(-age))
	}
	if err == nil && keep.Entries > 0 {
		// Whole periods go at once, so that files are few, and replicas agree on them.
		err = r.archive(r.now.Add(-keep.Entries).Truncate(min(keep.Entries/roundsPerAge, 24*time.Hour)))
	}
	if errors.Is(err, errOvertaken) {
		err = nil
	}
	if l.retainer.dirty = l.retainer.dirty || r.Erased+r.Removed > 0; l.retainer.dirty {
		failed := l.store.scrub(ctx)
		l.retainer.dirty, err = failed != nil, cmp.Or(err, failed)
	}
	return r.Retained, err
}

// Retain opens a ledger that exists, for one call of [Ledger.Retain].
func Retain(ctx context.Context, o Options) (Retained, error) {
	if o.Retention == (config.Retention{}) {
		return Retained{}, errors.New("no retention is set, so everything is kept\nhint: set retention.text or retention.entries, such as to 30d")
	}
	l, err := openExisting(ctx, o)
	if err != nil {
		return Retained{}, err
	}
	var done Retained
	if err = l.ready(ctx); err == nil {
		done, err = l.Retain(ctx)
	}
	return done, errors.Join(err, l.Close())
}

const (
	roundsPerAge = 30
	// firstRound is late enough that a short command does not begin one.
	firstRound = 10 * time.Second
)

// RetainInBackground calls [Ledger.Retain] from now until the ledger is
// closed, at least every hour. Failures go to Warn. Call it at most once.
func (l *Ledger) RetainInBackground() {
	age := cmp.Or(l.options.Retention.Text, l.options.Retention.Entries)
	if age == 0 {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	l.retainer.stop = stop
	l.retainer.background.Go(func() {
		every, told := min(max(age/roundsPerAge, time.Second), time.Hour), ""
		for wait := min(firstRound, every); ; wait = every {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
			}
			if _, err := l.Retain(ctx); err == nil {
				told = ""
			} else if ctx.Err() == nil && err.Error() != told {
				told = err.Error()
				l.options.Warn(fmt.Errorf("retention failed, and is tried again every %v: %w", every, err))
			}
		}
	})
}

func (r *retainer) close() {
	if r.stop != nil {
		r.stop()
	}
	r.background.Wait()
}

func (r *round) read(f func(tx) error) error { return within(r.ctx, r.store, reading, f) }
