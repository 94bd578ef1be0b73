package ledger

import (
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// selectTexts passes quickly over entries without text, and reads no text.
const selectTexts = `SELECT seq, CASE WHEN private IS NOT NULL THEN leaf END, substr(private, 1, 32), coalesce(length(private), 0)
	FROM entries WHERE seq >= $1 ORDER BY seq LIMIT 1024`

// eraseText erases what is older than the cutoff, unless its task is still open.
func (r *round) eraseText(cutoff time.Time) error {
	run := r.newEraser(Erasure{Reason: "retention"})
	defer func() { r.Erased += run.erased.Entries }()
	var waiting []text
	texts, next := r.retainer.waiting, r.retainer.next
	for more := true; more || len(texts) > 0; {
		for _, x := range texts {
			fate, err := r.fateOf(x.task)
			if err == nil && (fate.open || !x.time.Before(cutoff)) {
				waiting = append(waiting, x)
			} else if err == nil {
				err = run.take(r.ctx, x)
			}
			if err != nil {
				return err
			}
		}
		if texts = nil; more {
			var err error
			if texts, next, more, err = r.oldTexts(next, cutoff); err != nil {
				return err
			}
		}
	}
	if err := run.commit(r.ctx); err != nil {
		return err
	}
	r.retainer.waiting, r.retainer.next = waiting, next
	return nil
}

// oldTexts returns the next entries that have text, up to the first that is recent.
func (r *round) oldTexts(from int64, cutoff time.Time) (texts []text, next int64, more bool, err error) {
	next, recent := from, false
	err = r.read(func(t tx) error {
		t.do(func(scan scanner) error {
			var s evidence.Stored
			var salt []byte
			var size int
			if err := scan(&s.Seq, &s.Leaf, &salt, &size); err != nil || recent {
				return err
			}
			if !evidence.Blank(salt) {
				// A damaged leaf tells no time, and is left to an audit.
				if e, err := s.Open(); err == nil && e.Kind != record.KindSnapshot {
					if recent = r.isRecent(e, cutoff); recent {
						return nil
					}
					texts = append(texts, text{e.Seq, e.Task, e.Time, size})
				}
			}
			next = s.Seq + 1
			return nil
		}, selectTexts, from)
		return nil
	})
	return texts, next, !recent && next > from, err
}

// isRecent reports whether an entry shows that the log's old part has ended. One
// that is dated in the future had a wrong clock, and shows nothing.
func (r *round) isRecent(e Entry, cutoff time.Time) bool {
	return !e.Time.Before(cutoff) && e.Time.Before(r.now.Add(24*time.Hour))
}
