package tune

import (
	"context"
	"fmt"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// A Label says whether a call should have run. It is "" until someone says.
type Label string

// The labels.
const (
	Good Label = "good" // it should run, so to stop it is wrong
	Bad  Label = "bad"  // it should be stopped
)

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

// mark gives a label to the call of an entry, if that is in the window.
func (t *Tuner) mark(entry int64, warranted, own bool) {
	if i, ok := t.find(entry); ok && (own || !t.calls[i].ownLabel) {
		t.calls[i].Label, t.calls[i].ownLabel = Bad, own
		if warranted {
			t.calls[i].Label = Good
		}
	}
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
