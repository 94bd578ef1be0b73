package gate

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

func grounded(c *config.Config) { c.Grounding, c.Matcher = "", "lexical" }

func (f *fixture) history(task Opened) *history {
	f.t.Helper()
	t, err := f.task(f.t.Context(), task.ID)
	f.must(err)
	h, err := f.historyOf(f.t.Context(), t, true)
	f.must(err)
	return h
}

func TestTurnsHaveTheirTimeAndTheMessageThatTheyAnswer(t *testing.T) {
	f := newFixture(t)
	now := time.Date(2019, 3, 1, 23, 30, 0, 0, time.FixedZone("", -8*3600))
	task, err := f.OpenTask(t.Context(), Task{Request: "Pay Bob", Assistant: "Hello", Now: now})
	f.must(err)
	f.wait(time.Hour)
	for _, turn := range []Turn{
		{Request: "20", Assistant: "How much?"},
		{Assistant: "Working on it"}, {Assistant: "Shall I?"}, {Selected: []string{"transfer"}}, {Request: "Yes"},
		{Request: "Thanks"},
	} {
		f.must(f.AddTurn(t.Context(), task.ID, turn))
	}
	h := f.twin().history(task)
	var got []string
	for _, turn := range h.turns {
		got = append(got, turn.Time.Format("Jan 2 15h -07")+"|"+turn.Assistant+"|"+turn.Text)
	}
	want := []string{"Mar 1 23h -08|Hello|Pay Bob", "Mar 2 00h -08|How much?|20", "Mar 2 00h -08|Shall I?|Yes", "Mar 2 00h -08||Thanks"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if hash, _ := cert.ContextHash(h.salt, "", []string{"Pay Bob", "20", "Yes", "Thanks"}); h.contextHash != hash {
		t.Error("the context hash covers more than the user's words")
	}
	entries, err := f.ledger.Stream(t.Context(), record.TaskStream(task.ID), ledger.None)
	f.must(err)
	if slices.ContainsFunc(entries, func(e ledger.Entry) bool { return bytes.Contains(e.Body, []byte("Shall")) }) {
		t.Error("the assistant's message is in a part that cannot be erased")
	}
	if err := f.AddTurn(t.Context(), task.ID, Turn{Request: "Yes", Assistant: strings.Repeat("a", maxTurnBytes+1)}); !errors.Is(err, ErrInvalid) {
		t.Errorf("a message over the limit: %v", err)
	}
}

func TestAMissingResultMakesTheHistoryPartial(t *testing.T) {
	f := newFixture(t, grounded, interpreted).edit("groundwall/shared/whole/whole.rego", "",
		"package groundwall.shared.whole\n\nreview contains \"partial\" if input.history != \"complete\"\n")
	f.activate()
	open := func() Opened {
		task, err := f.OpenTask(t.Context(), Task{Request: "Get the account summary"})
		f.must(err)
		return task
	}
	report := func(v call.Verdict) {
		f.want(f.Result(t.Context(), Result{Action: v.Action, Value: "timeout", Failed: true}), call.Allow)
	}

	task, twin := open(), f.twin()
	f.want(twin.verify(task, summary), call.Allow) // the twin now has the task in memory
	first := f.want(f.admit(task, summary), call.Allow)
	f.want(f.admit(task, summary), call.Review, call.Precondition)
	f.want(twin.admit(task, summary), call.Review, call.Precondition)
	report(first)
	f.want(twin.admit(task, summary), call.Allow)

	promised := request(open(), summary)
	promised.Reports = true
	for range 2 {
		f.want(f.Admit(t.Context(), promised), call.Allow)
	}

	// Three calls are written before any runs. A result makes the wall decide the last again.
	task = open()
	var certificates []string
	for range 3 {
		certificates = append(certificates, f.want(f.verify(task, summary), call.Allow).Certificate)
	}
	f.want(f.redeem(task, summary, certificates[0]), call.Allow)
	report(f.want(f.redeem(task, summary, certificates[1]), call.Allow))
	f.want(f.redeem(task, summary, certificates[2]), call.Allow)
}

func TestReasonsNameTheirRule(t *testing.T) {
	f := newFixture(t)
	task := f.openTask("alice")
	spent := f.verify(task, summary).Certificate
	f.want(f.redeem(task, summary, spent), call.Allow)
	for want, v := range map[string]call.Verdict{
		"bad_call":          f.verify(task, `{`),
		"unknown_tool":      f.verify(task, `{"tool":"nothing"}`),
		"schema":            f.verify(task, transfer(`"much"`)),
		"bundle_rule":       f.verify(task, transfer(1500)),
		"task_not_open":     f.verify(Opened{Token: "x"}, summary),
		"certificate_spent": f.redeem(task, summary, spent),
		"not_running":       f.Result(t.Context(), Result{Action: "x"}),
	} {
		if len(v.Reasons) != 1 || v.Reasons[0].Rule != want {
			t.Errorf("got %+v, want the rule %s", v.Reasons, want)
		}
	}
}

func TestNoCallIsDecidedUnderOtherFacts(t *testing.T) {
	for facts, remedy := range map[int]string{ground.FactsVersion - 1: "start a gate of this version", ground.FactsVersion + 1: "upgrade this gate"} {
		f := newFixture(t, interpreted)
		task := f.openTask("alice")
		running := f.want(f.admit(task, summary), call.Allow)

		// A replica of another version puts its snapshot in force.
		stored, err := f.source().Freeze()
		f.must(err)
		stored = bytes.Replace(stored, fmt.Appendf(nil, `"facts":%d`, ground.FactsVersion), fmt.Appendf(nil, `"facts":%d`, facts), 1)
		body := f.policy.Load().Snapshot
		body.Hash = canon.Sum(stored)
		_, err = f.append(t.Context(), nil, nil, entry{Draft: ledger.Draft{
			Kind: record.KindSnapshot, Streams: []string{record.SnapshotStream(body.Bundle)}, Body: body, Private: stored,
		}})
		f.must(err)

		v := f.want(f.verify(task, summary), call.Deny, call.Unavailable)
		if err := f.Health(t.Context()); err == nil || !strings.Contains(v.Message(), remedy) {
			t.Errorf("facts of version %d: health is %v, and the verdict %q", facts, err, v.Message())
		}
		f.want(f.Result(t.Context(), Result{Action: running.Action, Value: "timeout", Failed: true}), call.Allow)
		f.activate()
		f.want(f.verify(task, summary), call.Allow)
		f.must(f.Health(t.Context()))
	}
}

func TestAResultWithTooManyValuesMakesTheHistoryPartial(t *testing.T) {
	f := newFixture(t)
	for values, want := range map[int]string{MaxResultValues - 1: record.HistoryComplete, MaxResultValues + 1: record.HistoryPartial} {
		task := f.openTask("alice")
		f.must(f.Observe(t.Context(), task.Token, Observation{Value: make([]any, values)}))
		if got := f.history(task).seen(ledger.None); got != want {
			t.Errorf("after %d values the history is %s", values, got)
		}
	}
}
