package gate

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
)

// The gate keeps no result's value, and may forget a task at any time.
func TestAResultIsGroundedAsIfTheGateHadKeptIt(t *testing.T) {
	f := newFixture(t, grounded, interpreted)
	task, err := f.OpenTask(t.Context(), Task{Request: "Email my statement to my accountant"})
	f.must(err)
	contact := map[string]any{"role": "accountant", "email": "bob@example.com"}
	for _, value := range []any{contact, "Nothing else is known."} {
		f.must(f.Observe(t.Context(), task.Token, Observation{Source: "contacts", Value: value}))
	}
	r := request(task, email)
	r.Explain = true
	p, h := f.policy.Load(), f.history(task)
	explained := func(first any) []byte {
		tool, _ := find(p.compiled, r.Call.Tool, "")
		story := ground.Story{Turns: h.turns, Results: []ground.Result{{Value: first}, {Value: "Nothing else is known."}}}
		outcome, err := Decide(t.Context(), p.compiled, Situation{Question: f.question(r, tool, p, h), Story: story, Earlier: noEarlierCalls})
		f.must(err)
		return f.encode(outcome.Evidence)
	}
	want := explained(contact)
	if bytes.Equal(want, explained(nil)) {
		t.Fatalf("the result makes no difference to %s", want)
	}
	for name, g := range map[string]*fixture{"the gate that read it": f, "one that did not": f.twin()} {
		if got := f.encode(g.Verify(t.Context(), r).Evidence); !bytes.Equal(got, want) {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
	if slices.ContainsFunc(h.task.analysis.Load().results, func(r ground.Result) bool { return r.Value != nil }) {
		t.Error("a result is kept beside the reader's copy")
	}
}

func (f *fixture) encode(v any) []byte {
	text, err := canon.Encode(v)
	f.must(err)
	return text
}

func TestNothingIsAnalysedForAToolThatIsNotGrounded(t *testing.T) {
	for name, f := range map[string]*fixture{
		"the process": newFixture(t),
		"the tool":    newFixture(t, grounded, interpreted).edit(bankingReview, "", "tools:\n  get_account_summary: {grounding: \"off\"}\n"),
	} {
		f.activate()
		task := f.openTask("alice")
		for range 2 {
			v := f.want(f.admit(task, summary), call.Allow)
			f.want(f.Result(t.Context(), Result{Action: v.Action, Value: strings.Repeat("text ", 20_000), Failed: true}), call.Allow)
		}
		if kept := f.history(task).task; kept.analysis.Load() != nil || kept.size() > 10_000 {
			t.Errorf("with grounding off for %s, the task holds %d bytes", name, kept.size())
		}
	}
}

func TestTasksHoldNoMoreMemoryThanTheSetting(t *testing.T) {
	const limit = 1 << 20
	f := newFixture(t, grounded, interpreted, func(c *config.Config) { c.TaskMemoryBytes = limit })
	var tasks []Opened
	for i := range 100 {
		task, err := f.OpenTask(t.Context(), Task{Request: "Get the account summary"})
		f.must(err)
		f.must(f.Observe(t.Context(), task.Token, Observation{Value: fmt.Sprintf("%d %s", i, strings.Repeat("x", 50_000))}))
		tasks = append(tasks, task)
	}
	kept := 0
	for _, task := range tasks {
		if _, ok := f.tasks.Get(task.ID); ok {
			kept++
		}
	}
	if kept == 0 || kept*50_000 > 2*limit { // the cache evicts in the background
		t.Errorf("%d tasks of 50 KB are kept in 1 MiB", kept)
	}
	for _, task := range tasks[:5] {
		f.want(f.verify(task, summary), call.Allow)
	}
}

func TestAnEndedTaskIsForgotten(t *testing.T) {
	f := newFixture(t, grounded, interpreted)
	task := f.openTask("alice")
	f.must(f.Observe(t.Context(), task.Token, Observation{Value: "private"}))
	if f.history(task).task.analysis.Load() == nil {
		t.Fatal("nothing was read ahead")
	}
	f.must(f.twin().EndTask(t.Context(), task.ID))
	if h := f.history(task); h.task.analysis.Load() != nil || h.turns != nil {
		t.Error("its text is still in memory")
	}
}

func noEarlierCalls(context.Context) ([]builtin.EarlierCall, error) { return nil, nil }

func TestATaskWeighsAboutWhatItHolds(t *testing.T) {
	liveHeap := func() float64 {
		runtime.GC()
		runtime.GC() // pools are emptied in two steps
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	f := newFixture(t, grounded, interpreted)
	read := func(turn, result string) *task {
		opened, err := f.OpenTask(t.Context(), Task{Request: "Get the account summary. " + turn})
		f.must(err)
		f.must(f.Observe(t.Context(), opened.Token, Observation{Value: result}))
		f.verify(opened, summary)
		return f.history(opened).task
	}
	read("", "") // the first task pays for what all share
	for name, line := range map[string]string{
		"prose":   "Please tell the customer that order %d is on its way.\n",
		"records": `{"id":"t-%d","payee":"Shop","amount":12.50,"note":"card payment"},`,
	} {
		var text strings.Builder
		for n := 0; text.Len() < 900_000; n++ {
			fmt.Fprintf(&text, line, n)
		}
		list := "[" + text.String() + "{}]"
		for place, texts := range map[string][2]string{"turn": {list[:100_000], ""}, "result": {"", list}} {
			before := liveHeap()
			weight := float64(read(texts[0], texts[1]).size())
			if held := liveHeap() - before; held > 1.5*weight {
				t.Errorf("a %s of %s weighs %.0f bytes, and holds %.0f", place, name, weight, held)
			}
		}
		runtime.KeepAlive(list)
	}
}
