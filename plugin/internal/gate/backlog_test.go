package gate

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
)

// wantHolds checks the list and the count, on a gate that has looked before and on one that has not.
func (f *fixture) wantHolds(when string, want ...string) {
	f.t.Helper()
	known := f.backlog.Load()
	for _, start := range []*backlog{nil, known} {
		f.backlog.Store(start)
		n, oldest, err := f.CountHolds(f.t.Context())
		f.must(err)
		holds, err := f.Holds(f.t.Context())
		f.must(err)
		var got []string
		for _, hold := range holds {
			got = append(got, hold.ID)
		}
		if !slices.Equal(got, want) || n != len(want) || n > 0 && !oldest.Equal(holds[0].Held) {
			f.t.Errorf("%s: got %v, counted as %d since %v, want %v", when, got, n, oldest, want)
		}
	}
}

func TestAHoldWaitsUntilSomethingEndsIt(t *testing.T) {
	f := newFixture(t, interpreted)
	f.edit("groundwall/shared/rule.rego", "", "package groundwall.shared\nreview contains \"a doubt\" if not input.task").activate()
	other, large := f.twin(), transfer(1001)
	brief, err := f.OpenTask(t.Context(), Task{Request: "Pay Bob", Principal: "alice", TTL: time.Minute})
	f.must(err)
	answered, ended, erased, open := f.openTask("alice"), f.openTask("alice"), f.openTask("alice"), f.openTask("alice")
	running := f.want(f.admit(ended, summary), call.Allow)
	holds := []string{f.hold(answered, large), f.hold(ended, large), f.hold(erased, large), f.hold(brief, large), f.hold(open, large), f.hold(Opened{}, summary)}
	f.wantHolds("at first", holds...)

	f.must(other.AddTurn(t.Context(), open.ID, Turn{Request: "Please"}))
	f.must(other.settle(holds[0], "bob", true))
	f.wantHolds("after an answer", holds[1:]...)
	f.must(other.EndTask(t.Context(), ended.ID))
	other.Result(t.Context(), Result{Action: running.Action, Value: "late"})
	f.wantHolds("after a task's end", holds[2:]...)
	_, err = other.ledger.Erase(t.Context(), ledger.Erasure{Tasks: []string{erased.ID}})
	f.must(err)
	f.wantHolds("after an erasure", holds[3:]...)
	f.wait(time.Minute)
	f.wantHolds("after a task's time", holds[4:]...)
	f.want(other.admit(answered, large), call.Allow)
	f.wantHolds("when a call is held again", holds[4], holds[5], other.hold(answered, large))
	f.wait(f.config.ApprovalTTL - time.Minute)
	f.wantHolds("after their own time", holds[0])
}

func TestTheOldestHoldsAreFoundWithoutTheRest(t *testing.T) {
	f := newFixture(t)
	for _, ended := range []bool{true, false, false} {
		task := f.openTask("alice")
		race(backlogStep, func(i int) call.Verdict { return f.admit(task, transfer(fmt.Sprint(1001+i))) })
		if ended {
			f.must(f.EndTask(t.Context(), task.ID))
		}
	}
	if holds, unfinished, err := f.OldestHolds(t.Context(), 3, 0); len(holds) > 0 || !unfinished {
		t.Errorf("without patience, got %d holds, and %v", len(holds), err)
	}
	holds, unfinished, err := f.OldestHolds(t.Context(), 3, 0)
	if kept := len(f.backlog.Load().holds); unfinished || len(holds) != 3 || kept != backlogStep {
		t.Errorf("got %d holds, with %d in the backlog, and %v", len(holds), kept, err)
	}
	if n, _, err := f.CountHolds(t.Context()); err != nil || n != 2*backlogStep {
		t.Errorf("counted %d, and %v", n, err)
	}
}
