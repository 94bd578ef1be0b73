package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

func filler(n int) string { return strings.Repeat("x", n) }

// dense returns a JSON list of n copies of a value.
func dense(value string, n int) json.RawMessage {
	return json.RawMessage("[" + strings.Repeat(value+",", n-1) + value + "]")
}

func refusal(v call.Verdict) error {
	if v.Allowed() {
		return nil
	}
	return fmt.Errorf("%s: %s", v.Reasons[0].Code, v.Reasons[0].Message)
}

// whole returns an error if the task's history is partial.
func (f *fixture) whole(task Opened) error {
	t, err := f.task(f.t.Context(), task.ID)
	f.must(err)
	h, err := f.historyOf(f.t.Context(), t, true)
	if f.must(err); h.partial {
		return errors.New("the history is partial")
	}
	return nil
}

// report makes a call in a new task, and returns what goes wrong with its result.
func (f *fixture) report(result any) error {
	task := f.openTask("alice")
	action := f.want(f.admit(task, summary), call.Allow).Action
	return errors.Join(refusal(f.Result(f.t.Context(), Result{Action: action, Value: result})), f.whole(task))
}

func TestLimits(t *testing.T) {
	f := newFixture(t)
	opening := func(task func(n int) Task) func(int) error {
		return func(n int) error {
			_, err := f.OpenTask(t.Context(), task(n))
			return err
		}
	}
	harness.Limits(t, []harness.Limit{
		{What: "a call", Most: 4 << 20, Past: "BAD_CALL: JSON of", Try: func(n int) error {
			const start, end = `{"tool":"transfer","arguments":{"amount":1,"to":"`, `"}}`
			return refusal(f.admit(f.openTask("alice"), start+filler(n-len(start+end))+end))
		}},
		{What: "a tool's name", Most: 512, Past: "BAD_CALL", Try: func(n int) error {
			if v := f.verify(Opened{}, `{"tool":"`+filler(n)+`"}`); !v.Has(call.UnknownTool) {
				return refusal(v)
			}
			return nil
		}},
		{What: "a turn", Most: 1 << 20, Past: "invalid request", Try: opening(func(n int) Task { return Task{Request: filler(n)} })},
		{What: "a later turn", Most: 1 << 20, Past: "invalid request", Try: func(n int) error {
			return f.AddTurn(t.Context(), f.openTask("alice").ID, Turn{Request: filler(n)})
		}},
		{What: "a message", Most: 1 << 20, Past: "invalid request", Try: opening(func(n int) Task { return Task{Request: "a", Assistant: filler(n)} })},
		{What: "a principal", Most: 1 << 10, Past: "invalid request", Try: opening(func(n int) Task { return Task{Principal: filler(n)} })},
		{What: "attributes", Most: 64 << 10, Past: "invalid request", Try: opening(func(n int) Task {
			return Task{Attributes: map[string]any{"a": filler(n - len(`{"a":""}`))}}
		})},
		{What: "days of a task", Most: 366, Past: "invalid request", Try: opening(func(n int) Task { return Task{TTL: time.Duration(n) * 24 * time.Hour} })},
		{What: "turns", Most: 10_000, Past: "the task is full", Long: true, Try: func(n int) (err error) {
			task := f.openTask("alice")
			for i := 1; i < n && err == nil; i++ {
				err = f.AddTurn(t.Context(), task.ID, Turn{Request: "go on"})
			}
			return err
		}},
		{What: "MiB of a task", Most: 64, Past: "partial\nno open task: the task is full", Long: true, Try: func(n int) error {
			task := f.openTask("alice")
			for range n {
				f.must(f.Observe(t.Context(), task.Token, Observation{Value: filler(1<<20 - 1000)}))
			}
			return errors.Join(f.whole(task), f.AddTurn(t.Context(), task.ID, Turn{Request: "go on"}))
		}},
		{What: "a result", Most: 16 << 20, Past: "POSTCONDITION: the result is over the limit of 16 MiB\nthe history is partial", Try: func(n int) error {
			return f.report(filler(n - len(`""`)))
		}},
		{What: "levels of a result", Most: 512, Past: "limit of 512\nthe history is partial", Try: func(n int) error {
			return f.report(json.RawMessage(strings.Repeat("[", n) + strings.Repeat("]", n)))
		}},
		{What: "values of a result", Most: 250_000, Past: "the history is partial", Try: func(n int) error { return f.report(dense("0", n-1)) }},
		{What: "a comment", Most: 4 << 10, Past: "invalid request", Try: func(n int) error {
			return f.Settle(t.Context(), f.hold(f.openTask("alice"), transfer(1001)),
				Answer{Approver: record.Approver{Name: "bob", By: record.ByApprover}, Comment: filler(n)})
		}},
		{What: "attempts", Most: 32, Past: "kept changing", Try: func(n int) error {
			return f.consistently(t.Context(), nil, func(*history, bool) error {
				if n--; n > 0 {
					return &ledger.ConflictError{}
				}
				return nil
			})
		}},
	})
}

func TestDigitsOfAnAmount(t *testing.T) {
	f := newFixture(t, interpreted)
	f.edit(settings, "", "budgets: [{name: sums, sum: reference, per: task, limit: "+strings.Repeat("9", 60)+"}]").activate()
	spending := func(amount func(n int) string) func(int) error {
		return func(n int) error {
			return refusal(f.admit(f.openTask("alice"), `{"tool":"transfer","arguments":{"to":"Bob","amount":1,"reference":"`+amount(n)+`"}}`))
		}
	}
	harness.Limits(t, []harness.Limit{
		{What: "before the point", Most: 60, Past: "BUDGET", Try: spending(func(n int) string { return strings.Repeat("1", n) })},
		{What: "after it", Most: 60, Past: "BUDGET", Try: spending(func(n int) string { return "1." + strings.Repeat("1", n) })},
	})
}

func TestADenseResultTakesASmallMultipleOfItsSize(t *testing.T) {
	const size = 10_000_000
	f := newFixture(t)
	for _, value := range []string{"0", `{"a":1}`} {
		result := dense(value, size/(len(value)+1))
		harness.Within(t, value, 16*size, func() {
			if err := f.report(result); err == nil || err.Error() != "the history is partial" {
				t.Errorf("%s: got %v, want a result that passes and is read in part", value, err)
			}
		})
	}
}

func TestADecisionHas128MiBOnWasm(t *testing.T) {
	f := newFixture(t)
	if f.policy.Load().compiled.Engine.Kind() != "wasm" {
		t.Skip("this build has no wasm engine")
	}
	// Each turn of the comprehension copies a list of 1 MiB.
	f.edit("groundwall/shared/rule.rego", "", `package groundwall.shared
_list := [0 | some _ in numbers.range(1, 512); some _ in numbers.range(1, 512)]
deny contains "never" if count([array.concat(_list, []) | some _ in numbers.range(1, input.arguments.amount)]) == 0`).activate()
	task := f.openTask("alice")
	f.want(f.verify(task, transfer(115)), call.Allow)
	f.want(f.verify(task, transfer(128)), call.Deny, call.Unavailable)
}

func TestTheDeadlineStopsASchema(t *testing.T) {
	f := newFixture(t, interpreted, func(c *config.Config) { c.DecisionTimeout = 100 * time.Millisecond })
	f.edit(bankingPins, `"minLength": 1`, `"pattern": "`+strings.Repeat("[ab]{1,1000}", 10)+`c"`).activate()
	harness.Within(t, "a pattern", 256<<20, func() {
		v := f.verify(Opened{}, `{"tool":"transfer","arguments":{"amount":1,"to":"`+strings.Repeat("a", 4_000_000)+`"}}`)
		if err := refusal(f.want(v, call.Deny, call.Unavailable)); !strings.Contains(err.Error(), "the check of the schema was stopped") {
			t.Error(err)
		}
	})
}

func TestAWebhookThatFailsIsTriedThriceAnd64AtOnce(t *testing.T) {
	var posts, behind atomic.Int32
	release := make(chan struct{})
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		posts.Add(1)
		<-release
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer hook.Close()
	f := newFixture(t, func(c *config.Config) { c.Webhook.URL = hook.URL })
	f.hooks.Warn = func(err error) {
		if strings.Contains(err.Error(), "64 messages behind") {
			behind.Add(1)
		}
	}
	for range 65 {
		f.announce(record.Authority{}, "", time.Now())
	}
	close(release)
	if f.must(f.announcing.Wait()); posts.Load() != 3*64 || behind.Load() != 1 {
		t.Errorf("%d posts, and %d holds left out", posts.Load(), behind.Load())
	}
}
