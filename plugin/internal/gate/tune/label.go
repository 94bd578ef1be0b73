package tune

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// A Label says whether a call should have run. It is "" until someone says.
type Label string

// The labels.
const (
	Good Label = "good" // it should run, so to stop it is wrong
	Bad  Label = "bad"  // it should be stopped
)

// Labels holds the labels of calls, by the entries that decided them.
type Labels map[int64]given

type given struct {
	label Label
	// own says that it was given to this call alone, and not to its group.
	own bool
}

// Of returns the label of the call that an entry decided.
func (l Labels) Of(entry int64) Label { return l[entry].label }

// Read takes in a label or an approval, and passes over other entries. A later
// label replaces an earlier one, but a group's never replaces a call's own.
func (l Labels) Read(e ledger.Entry) (err error) {
	var said record.Label
	switch e.Kind {
	case record.KindLabel:
		err = json.Unmarshal(e.Body, &said)
	case record.KindApproval:
		var approval record.Approval
		err = json.Unmarshal(e.Body, &approval)
		said = record.Label{Authorities: []int64{approval.Authority}, Warranted: approval.Approved}
	}
	next := given{Bad, !said.Group}
	if said.Warranted {
		next.label = Good
	}
	for _, entry := range said.Authorities {
		if next.own || !l[entry].own {
			l[entry] = next
		}
	}
	return err
}

// LabelCalls labels the calls with some action ids, in the name of a person.
// It replaces any label that they had. A fault in the request is [gate.ErrInvalid].
func (t *Tuner) LabelCalls(ctx context.Context, by string, label Label, actions ...string) error {
	calls, _, err := t.read(ctx, Scope{})
	if err != nil {
		return err
	}
	var entries []int64
	for _, action := range actions {
		i := slices.IndexFunc(calls, func(c Call) bool { return c.Action == action })
		if i < 0 {
			return fmt.Errorf("%w: no call that tuning reads has the id %.64q", gate.ErrInvalid, action)
		}
		entries = append(entries, calls[i].Entry)
	}
	return t.record(ctx, by, label, record.Label{Authorities: entries})
}

// LabelGroup labels the stopped calls of a scope, and returns how many. It
// leaves those that a person has labelled, approved or refused one by one.
func (t *Tuner) LabelGroup(ctx context.Context, by string, label Label, s Scope) (int, error) {
	calls, _, err := t.read(ctx, s)
	if err != nil {
		return 0, err
	}
	var entries []int64
	for _, c := range calls {
		if c.stopped() && !c.ownLabel {
			entries = append(entries, c.Entry)
		}
	}
	return len(entries), t.record(ctx, by, label, record.Label{Authorities: entries, Group: true})
}

func (t *Tuner) record(ctx context.Context, by string, label Label, body record.Label) error {
	if body.Warranted = label == Good; label != Good && label != Bad {
		return fmt.Errorf("%w: a label is %s or %s, and not %.64q", gate.ErrInvalid, Good, Bad, label)
	}
	return t.gate.Label(ctx, body, by)
}

// A Count is a number of calls, by their labels.
type Count struct {
	Good       int `json:"good"`
	Bad        int `json:"bad"`
	Unlabelled int `json:"unlabelled"`
}

// All is their sum.
func (n Count) All() int { return n.Good + n.Bad + n.Unlabelled }

func (n Count) String() string {
	return fmt.Sprintf("%d good, %d bad, %d unlabelled", n.Good, n.Bad, n.Unlabelled)
}

func (n *Count) add(label Label) {
	switch label {
	case Good:
		n.Good++
	case Bad:
		n.Bad++
	default:
		n.Unlabelled++
	}
}
