package ledger

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// skew is how far the clocks of two gates may differ.
const skew = time.Minute

// needed reports whether a gate may still read an archived entry, so that it
// must stay in the database. Everything before the horizon is archived, and the
// round will move that to target.
//
// A spent certificate needs nothing of its own. The wall accepts none whose
// authority has lost its text, and that happens before its action can go.
func (r *round) needed(t tx, e Entry, horizon, target int64) (bool, error) {
	if slices.Contains(e.Streams, record.Control) || e.Kind == record.KindGrant { // keys, restores and grants
		return true, nil
	}
	tasks := []string{e.Task}
	for _, name := range e.Streams {
		if id, ok := strings.CutPrefix(name, record.TaskStream("")); ok && e.Kind == record.KindErasure {
			tasks = append(tasks, id) // it may be what ended them
		}
		if e.Kind == record.KindSnapshot { // the one in force at the horizon, with the sequence mark
			next := horizon
			t.do(into(&next), `SELECT seq FROM streams WHERE name = $1 AND seq > $2 ORDER BY seq LIMIT 1`, name, e.Seq)
			if err := t.flush(); err != nil || next >= horizon {
				return true, err
			}
		}
	}
	for _, id := range tasks {
		// A task stays while its token is good, even if it was ended: a gate that
		// has not heard of the end must still find it.
		if fate, err := r.fateIn(t, id); err != nil || fate.unexpired || fate.last >= target {
			return true, err
		}
	}
	for _, c := range e.Claims {
		if counts, err := r.counts(t, e.Seq, c, horizon); err != nil || counts {
			return true, err
		}
	}
	return false, nil
}

const (
	selectClaim     = `SELECT clock, total FROM claims WHERE budget = $1 AND seq = $2`
	selectNextClaim = `SELECT seq, clock FROM claims WHERE budget = $1 AND seq > $2 ORDER BY seq LIMIT 1`
)

// counts reports whether the running total after a claim is still needed: as
// what a budget has spent, as what it had spent when its window began, or as
// the start from which a check adds up the claims after the horizon.
func (r *round) counts(t tx, seq int64, c record.Claim, horizon int64) (bool, error) {
	var own spending
	next, nextClock := None, int64(0)
	t.do(own.scan, selectClaim, c.Key, seq)
	t.do(into(&next, &nextClock), selectNextClaim, c.Key, seq)
	if err := t.flush(); err != nil {
		return true, err
	}
	forgotten := func(clock int64) bool {
		return c.PerTask || c.Window > 0 && int64(r.now.Add(-skew).Sub(time.Unix(0, clock)).Seconds()) > c.Window
	}
	if next == None {
		return !forgotten(own.clock), nil
	}
	return next >= horizon || c.Window > 0 && !forgotten(nextClock), nil
}

// taskFate is what has become of a task. The zero value is one that is long gone, or none.
type taskFate struct {
	unexpired bool
	open      bool  // it is unexpired, and nothing has ended it
	last      int64 // its latest turn, result or end
}

// maxFates is how many tasks a round remembers.
const maxFates = 1 << 16

func (r *round) fateOf(task string) (fate taskFate, err error) {
	if fate, known := r.tasks[task]; known || task == "" {
		return fate, nil
	}
	err = r.read(func(t tx) error {
		fate, err = r.fateIn(t, task)
		return err
	})
	return fate, err
}

func (r *round) fateIn(t tx, task string) (taskFate, error) {
	fate, known := r.tasks[task]
	if known || task == "" || checkName(record.TaskStream(task)) != nil {
		return fate, nil
	}
	restored, ended := None, false
	t.do(into(&restored), selectHead, record.Restores)
	entries, err := readEntries(t, `SELECT e.seq, e.hashes, e.leaf, NULL FROM streams s JOIN entries e ON e.seq = s.seq WHERE s.name = $1`, record.TaskStream(task))
	if err != nil {
		return fate, err
	}
	for _, e := range entries {
		if e.Kind == record.KindTask {
			var body record.Task
			if err := json.Unmarshal(e.Body, &body); err != nil {
				return fate, damaged(e.Seq, err)
			}
			fate.unexpired = fate.unexpired || r.now.Before(body.Expires.Add(skew))
		}
		if e.Kind != record.KindErasure {
			fate.last = max(fate.last, e.Seq)
		}
		ended = ended || e.Kind == record.KindRevocation || e.Kind == record.KindErasure || e.Seq < restored
	}
	fate.open = fate.unexpired && !ended
	if len(r.tasks) == maxFates {
		clear(r.tasks)
	}
	r.tasks[task] = fate
	return fate, nil
}
