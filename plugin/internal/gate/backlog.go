package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

const (
	// backlogStep is how many holds are looked up together.
	backlogStep = 128
	unhurried   = time.Duration(math.MaxInt64)
)

var errUnfinished = errors.New("there are more holds to read")

// A backlog has every hold up to a position that was not seen to be over, so
// that one which is over is looked at once. Any process may add or settle holds.
// A stored backlog never changes, and an old one is as true as a new one.
type backlog struct {
	restored int64
	read     int64 // the last position of [record.Holds] that holds accounts for
	holds    []pending
}

// pending is as much of a hold as says whether it still waits.
type pending struct {
	id   string
	held time.Time
	// own and task are what is still unread of the two streams that can end it.
	own, task ledger.Tail
	// taskExpires is zero without a task.
	taskExpires time.Time
	over        bool
}

// Holds returns the calls that wait for a person, oldest first.
func (g *Gate) Holds(ctx context.Context) ([]Hold, error) {
	holds, _, err := g.OldestHolds(ctx, math.MaxInt, unhurried)
	return holds, err
}

// OldestHolds returns the first n of [Gate.Holds], and does not look at newer ones.
// If it has not got through the holds that are new to this gate within patience,
// it returns those so far as unfinished, and the next call goes on from there.
func (g *Gate) OldestHolds(ctx context.Context, n int, patience time.Duration) (_ []Hold, unfinished bool, _ error) {
	holds := []Hold{}
	err := g.eachPending(ctx, patience, func(p pending) (bool, error) {
		switch hold, err := g.Hold(ctx, p.id); {
		case errors.Is(err, ErrNoHold):
		case err != nil:
			return false, err
		case hold.seq == p.own.After:
			holds = append(holds, hold)
		}
		return len(holds) < n, nil
	})
	if errors.Is(err, errUnfinished) {
		return holds, true, nil
	}
	return holds, false, err
}

// CountHolds returns how many calls wait for a person, and when the first of
// them was held. It reads no text, so it can count a call whose text was erased.
func (g *Gate) CountHolds(ctx context.Context) (n int, oldest time.Time, _ error) {
	err := g.eachPending(ctx, unhurried, func(p pending) (bool, error) {
		if n++; n == 1 {
			oldest = p.held
		}
		return true, nil
	})
	return n, oldest, err
}

// eachPending visits the holds that are not over, oldest first, for as long as visit wants more.
func (g *Gate) eachPending(ctx context.Context, patience time.Duration, visit func(pending) (more bool, _ error)) error {
	start := time.Now()
	if err := g.refresh(ctx); err != nil {
		return err
	}
	b, err := g.currentBacklog(ctx)
	if err != nil {
		return err
	}
	defer func() { // also if time ran out, so that the next look gets further
		b.holds = slices.DeleteFunc(b.holds, func(p pending) bool { return p.over })
		g.backlog.Store(b)
	}()
	for next, known := 0, len(b.holds); ; {
		if next == len(b.holds) {
			if next >= known+backlogStep && time.Since(start) > patience { // each look gets somewhere
				return errUnfinished
			}
			if err := b.extend(ctx, g.ledger.Reader); err != nil || next == len(b.holds) {
				return err
			}
		}
		step := b.holds[next:min(next+backlogStep, len(b.holds))]
		if err := g.markOver(ctx, step); err != nil {
			return err
		}
		for _, p := range step {
			if p.over {
				continue
			}
			if more, err := visit(p); err != nil || !more {
				return err
			}
		}
		next += len(step)
	}
}

// currentBacklog returns a copy of the stored backlog, without what time or a restore has ended.
func (g *Gate) currentBacklog(ctx context.Context) (*backlog, error) {
	recent, err := g.ledger.TailSince(ctx, record.Holds, g.hooks.Now().Add(-g.config.ApprovalTTL))
	restored := g.restored.Load()
	b := &backlog{restored: restored, read: max(recent.After, restored)}
	if known := g.backlog.Load(); known != nil && known.restored == restored {
		b.holds = slices.DeleteFunc(slices.Clone(known.holds), func(p pending) bool { return p.own.After <= b.read })
		b.read = max(b.read, known.read)
	}
	return b, err
}

// extend adds the next holds of the ledger, if it has any.
func (b *backlog) extend(ctx context.Context, log *ledger.Reader) error {
	unread := ledger.Tail{Stream: record.Holds, After: b.read}
	found, err := log.Leaves(ctx, backlogStep, unread)
	for _, e := range found[unread] {
		var authority struct{ Hold string }
		if err := json.Unmarshal(e.Body, &authority); err != nil {
			return fmt.Errorf("ledger entry %d: %w", e.Seq, err)
		}
		p := pending{id: authority.Hold, held: e.Time, own: ledger.Tail{Stream: record.HoldStream(authority.Hold), After: e.Seq}}
		if e.Task != "" {
			p.task = ledger.Tail{Stream: record.TaskStream(e.Task), After: ledger.None}
		}
		b.holds, b.read = append(b.holds, p), e.Seq
	}
	return err
}

// markOver finds the holds that were answered or have expired, and those whose task is over.
func (g *Gate) markOver(ctx context.Context, holds []pending) error {
	var tails []ledger.Tail
	for _, p := range holds {
		tails = append(tails, p.own, p.task)
	}
	added, err := g.ledger.Leaves(ctx, math.MaxInt32, tails...)
	if err != nil {
		return err
	}
	now := g.hooks.Now()
	for i := range holds {
		p := &holds[i]
		for _, e := range added[p.task] {
			if p.task.After == ledger.None {
				var opening record.Task
				if err := json.Unmarshal(e.Body, &opening); err != nil {
					return fmt.Errorf("ledger entry %d: %w", e.Seq, err)
				}
				p.taskExpires = opening.Expires
			}
			p.task.After = e.Seq
			p.over = p.over || e.Kind != record.KindTask && e.Kind != record.KindResult // as in [history.apply]
		}
		p.over = p.over || len(added[p.own]) > 0 || !now.Before(p.held.Add(g.config.ApprovalTTL)) ||
			p.task.Stream != "" && !now.Before(p.taskExpires)
	}
	return nil
}
