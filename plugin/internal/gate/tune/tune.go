// Package tune leads from what a gate stopped to a reviewed change of policy.
//
// [Tuner.Survey] groups the stops, and says which tools are ready to enforce.
// People label calls, and their answers to held calls count as labels.
// [Tuner.Propose] then tries small changes to the bundle on the recorded
// calls, and gives the best as a patch. Nothing here changes a policy.
package tune

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// window is how many of the ledger's latest entries tuning reads.
const window = 200_000

// Unpinned stands for the tool of a call that named no pinned one.
const Unpinned = "(not pinned)"

// A Tuner follows a gate's ledger. Its first answer reads the window, which may
// take seconds, and later ones only what is new. It keeps none of the users'
// text, and may be used concurrently.
type Tuner struct {
	gate *gate.Gate

	mu     sync.Mutex
	next   int64  // the first entry that has not been read
	calls  []Call // by entry
	labels Labels
}

// New returns a tuner for the ledger of g, which needs no policy in force.
func New(g *gate.Gate) *Tuner { return &Tuner{gate: g, labels: Labels{}} }

// A Call is one that the gate decided. The repeats of a held call count as one.
type Call struct {
	Entry  int64     `json:"entry"`
	Action string    `json:"action"`
	Time   time.Time `json:"time"`
	Task   string    `json:"task,omitempty"`
	Tool   string    `json:"tool"`
	// Decision is what the gate said. With Shadow, the call ran all the same.
	Decision call.Decision `json:"decision"`
	Shadow   bool          `json:"shadow,omitempty"`
	Rules    []string      `json:"rules,omitempty"`
	Label    Label         `json:"label,omitempty"`

	ownLabel bool // its label was given to it alone, and not to its group
}

func (c Call) stopped() bool { return c.Decision != call.Allow }

// A Scope selects the calls that meet all of its conditions that are set. With
// both Rule and Tool it names a [Group].
type Scope struct {
	Rule, Tool string
	Since      time.Time
	// Through is the last entry that counts, such as that of a [Survey] which someone has read.
	Through int64
}

func (s Scope) has(c Call) bool {
	return (s.Rule == "" || slices.Contains(c.Rules, s.Rule)) && (s.Tool == "" || s.Tool == c.Tool) &&
		!c.Time.Before(s.Since) && (s.Through == 0 || c.Entry <= s.Through)
}

// read returns the calls in a scope, oldest first, and the last entry of the ledger.
func (t *Tuner) read(ctx context.Context, s Scope) (calls []Call, last int64, _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.gate.Ledger().View(ctx, t.catchUp); err != nil {
		return nil, 0, err
	}
	calls = slices.DeleteFunc(slices.Clone(t.calls), func(c Call) bool { return !s.has(c) })
	for i := range calls {
		given := t.labels[calls[i].Entry]
		calls[i].Label, calls[i].ownLabel = given.label, given.own
	}
	return calls, t.next - 1, nil
}

func (t *Tuner) catchUp(v *ledger.View) error {
	first := v.Size() - window
	t.forget(0, first-1)
	return v.WithoutArchives().Scan(max(t.next, first), func(s evidence.Stored) error {
		if !s.Gap() {
			e, err := s.Open()
			if err == nil {
				err = t.take(e)
			}
			if err != nil {
				return fmt.Errorf("entry %d: %w\nhint: run groundwall audit verify", s.Seq, err)
			}
		}
		t.next = s.Seq + 1
		return nil
	})
}

func (t *Tuner) take(e ledger.Entry) (err error) {
	switch e.Kind {
	case record.KindAuthority:
		return t.takeCall(e)
	case record.KindApproval, record.KindLabel:
		return t.labels.Read(e)
	case record.KindErasure:
		var body record.Erasure
		err = json.Unmarshal(e.Body, &body)
		for _, erased := range body.Entries {
			t.forget(erased[0], erased[1])
		}
	}
	return err
}

func (t *Tuner) takeCall(e ledger.Entry) error {
	var a record.Authority
	if err := json.Unmarshal(e.Body, &a); err != nil {
		return err
	}
	if repeat := a.Hold != "" && !slices.Contains(e.Streams, record.Holds); repeat || e.Erased || a.Approval != 0 || a.Replaces != 0 {
		return nil
	}
	c := Call{Entry: e.Seq, Action: a.Action, Time: e.Time, Task: e.Task, Tool: cmp.Or(a.Tool, Unpinned), Decision: a.Decision, Shadow: a.Shadow}
	if c.stopped() {
		var d record.Decision
		if err := canon.Unmarshal(e.Private, &d); err != nil {
			return err
		}
		c.Rules = call.Rules(d.Reasons())
	}
	t.calls = append(t.calls, c)
	return nil
}

// find returns where the call of an entry is, or would be.
func (t *Tuner) find(entry int64) (int, bool) {
	return slices.BinarySearchFunc(t.calls, entry, func(c Call, entry int64) int { return cmp.Compare(c.Entry, entry) })
}

// forget drops the calls from one entry to another, both included.
func (t *Tuner) forget(first, last int64) {
	from, _ := t.find(first)
	if to, _ := t.find(last + 1); from < to {
		for _, c := range t.calls[from:to] {
			delete(t.labels, c.Entry)
		}
		t.calls = slices.Delete(t.calls, from, to)
	}
}
