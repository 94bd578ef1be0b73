package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// maxThawed is how many compiled snapshots a replay keeps.
const maxThawed = 8

// Ruling is a decision with its codes.
type Ruling struct {
	Decision call.Decision `json:"decision"`
	Codes    []call.Code   `json:"codes"`
}

// Change is a past decision that came out otherwise, or could not be made again.
type Change struct {
	// It has Entry and Time, or else the Line of a file of cases.
	Entry  int64     `json:"entry,omitempty"`
	Time   time.Time `json:"time,omitzero"`
	Line   int       `json:"line,omitempty"`
	Kind   string    `json:"kind"`
	Action string    `json:"action"`
	Tool   string    `json:"tool"`
	Then   Ruling    `json:"then"`
	// Now is absent if the replay could not tell, and Why then says why.
	Now *Ruling `json:"now,omitempty"`
	Why string  `json:"why,omitempty"`
}

// Replayed is the result of a replay.
type Replayed struct {
	Same      int64 `json:"same"`
	Different int64 `json:"different"`
	Untold    int64 `json:"could_not_tell"`
	// Of a file of cases, Mended now agree with their labels, and LeftOut need the ledger.
	Mended  int64    `json:"mended,omitempty"`
	LeftOut int64    `json:"left_out,omitempty"`
	Changes []Change `json:"changes"`
}

// Replay decides the selected calls and results again, from their recorded
// questions and answers, with no model, clock or network.
//
// Under the stored snapshots, an outcome must be the same to the last byte.
// Under a proposed one, only its decision and codes are compared, and answers
// that it changes or lacks are worked out again, as [gate.Draft.Rework] does.
func Replay(ctx context.Context, log Log, filter Filter, o snapshot.Options, proposed *gate.Draft) (*Replayed, error) {
	r := &replayer{log: log, options: o, proposed: proposed, stored: map[string]int64{}, thawed: map[string]*snapshot.Snapshot{}}
	r.tasks, r.bases = &taskIndex{log, map[string][]int64{}}, map[string]string{}
	result := &Replayed{Changes: []Change{}}
	selects := filter.selector()
	return result, scan(log, func(e *Event) error {
		if e.Kind == record.KindSnapshot {
			r.stored[e.Snapshot] = e.Entry
		}
		if proposed != nil {
			defer r.tasks.add(e)
		}
		if !selects(e) || !reachedPolicy(e) {
			return nil
		}
		change := r.replay(ctx, e)
		switch {
		case change == nil:
			result.Same++
			return ctx.Err()
		case change.Now == nil:
			result.Untold++
		default:
			result.Different++
		}
		if len(result.Changes) < maxListed {
			result.Changes = append(result.Changes, *change)
		}
		return ctx.Err()
	})
}

// reachedPolicy is false for what the gate refused by itself, such as an unreadable call.
func reachedPolicy(e *Event) bool {
	if e.Action == "" || e.Kind != record.KindAuthority && e.Kind != record.KindResult {
		return false
	}
	return e.Erased || e.Decision == call.Allow || e.Decided.Outcome != nil ||
		slices.ContainsFunc(e.Decided.Refusal, func(r call.Reason) bool { return r.Stage == "policy" })
}

type replayer struct {
	log      Log
	options  snapshot.Options
	proposed *gate.Draft
	tasks    *taskIndex
	bases    map[string]string // of the stored snapshots, by hash
	stored   map[string]int64  // the entry of each snapshot
	thawed   map[string]*snapshot.Snapshot
}

// replay returns nil if the decision comes out as it did.
func (r *replayer) replay(ctx context.Context, e *Event) *Change {
	then := e.Decided.Outcome
	change := &Change{Entry: e.Entry, Time: e.Time, Kind: e.Kind, Action: e.Action, Tool: e.Tool, Then: Ruling{e.Decision, e.Codes}}
	if e.Erased {
		change.Why = "its question and answers were erased"
		return change
	}
	change.Then = rulingOf(then)
	snap, err := r.snapshot(ctx, e.Snapshot)
	if err != nil {
		change.Why = err.Error()
		return change
	}

	if why := r.unfounded(e, snap); why != "" {
		change.Then, change.Now, change.Why = Ruling{e.Decision, e.Codes}, new(rulingOf(then)), why
		return change
	}

	now, err := r.decide(ctx, e, snap)
	switch {
	case errors.Is(err, builtin.ErrNotRecorded):
		change.Why = err.Error()
		return change
	case err != nil:
		now, change.Why = nil, err.Error()
	case then == nil && r.proposed == nil:
		change.Why = "the policy failed then, for a cause that was not recorded, such as a deadline"
		return change
	}
	change.Now = new(rulingOf(now))
	if r.proposed != nil && equal(change.Then, change.Now) || equal(then, now) {
		return nil
	}
	if equal(change.Then, change.Now) {
		change.Why = "its messages, evidence or claims differ"
	}
	return change
}

func (r *replayer) decide(ctx context.Context, e *Event, snap *snapshot.Snapshot) (*record.Outcome, error) {
	tape, err := builtin.Replay(e.Decided.Answers)
	if err != nil {
		return nil, fmt.Errorf("%w that can be read: %w", builtin.ErrNotRecorded, err)
	}
	if r.proposed == nil {
		outcome, err := gate.Decide(ctx, snap, gate.Situation{Question: e.Decided.Question, Tape: tape})
		return &outcome, err
	}
	past := gate.Past{Decision: e.Decided, Basis: r.basis(e.Snapshot), Log: r.tasks, Task: e.Task, Position: e.Authority.Position}
	if e.Kind == record.KindResult {
		past.Position = r.tasks.position(e.Task)
	}
	past, err = r.proposed.Rework(ctx, past)
	return past.Outcome, err
}

// basis returns that of a stored snapshot. It is "" for one that is not at hand, under which no answer is known to hold.
func (r *replayer) basis(hash string) string {
	if _, known := r.bases[hash]; !known {
		r.bases[hash] = ""
		if e, _, err := entryAt(r.log, r.stored[hash]); err == nil && canon.Sum(e.Private) == hash {
			r.bases[hash], _ = snapshot.Basis(e.Private)
		}
	}
	return r.bases[hash]
}

// unfounded says why a leaf that allows does not follow from the question and
// the outcome beside it, if it does not. The gate may refuse what the policy
// allowed, but never the reverse.
func (r *replayer) unfounded(e *Event, snap *snapshot.Snapshot) string {
	tool, _ := snap.Registry.Lookup(e.Decided.Question.Name)
	switch then := e.Decided.Outcome; {
	case e.Decision != call.Allow:
	case then == nil || then.Decision != call.Allow:
		return "the entry allows, and the policy's recorded answer does not"
	case r.proposed == nil && e.Kind == record.KindAuthority && (tool == nil || tool.ID != e.Pinned):
		return "the policy was asked about another tool"
	}
	return ""
}

func rulingOf(o *record.Outcome) Ruling {
	if o == nil {
		return Ruling{call.Deny, []call.Code{call.Unavailable}}
	}
	return Ruling{o.Decision, slices.Sorted(slices.Values(call.Codes(o.Reasons)))}
}

func equal(a, b any) bool {
	first, err := canon.Encode(a)
	second, secondErr := canon.Encode(b)
	return err == nil && secondErr == nil && bytes.Equal(first, second)
}

func (r *replayer) snapshot(ctx context.Context, hash string) (*snapshot.Snapshot, error) {
	if r.proposed != nil {
		return r.proposed.Snapshot, nil
	}
	if snap, ok := r.thawed[hash]; ok {
		return snap, nil
	}
	e, damage, err := entryAt(r.log, r.stored[hash])
	if err := errors.Join(damage, err); err != nil {
		return nil, err
	}
	if canon.Sum(e.Private) != hash {
		return nil, fmt.Errorf("the log does not hold the snapshot %s", hash)
	}
	snap, err := snapshot.Thaw(ctx, e.Private, r.options)
	if err != nil {
		return nil, err
	}
	if len(r.thawed) == maxThawed {
		clear(r.thawed)
	}
	r.thawed[hash] = snap
	return snap, nil
}
