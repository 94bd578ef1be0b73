package gate

import (
	"bytes"
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

func (f *fixture) entries() (all []ledger.Entry) {
	for seq := int64(0); ; seq++ {
		e, err := f.ledger.Entry(f.t.Context(), seq)
		if errors.Is(err, ledger.ErrNotFound) {
			return all
		}
		f.must(err)
		all = append(all, e)
	}
}

func TestEveryVerdictIsRecordedAndNoLeafHasText(t *testing.T) {
	f := newFixture(t)
	task := f.openTask("alice")
	for text, code := range map[string]call.Code{
		`{"tool":"Bob","tool":"Bob"}`: call.BadCall,
		`{"tool":"Bob"}`:              call.UnknownTool,
		transfer(`"Bob"`):             call.Schema,
		transfer(2501):                call.Precondition,
	} {
		f.want(f.verify(task, text), call.Deny, code)
		all := f.entries()
		if last := all[len(all)-1]; last.Task != task.ID || !bytes.Contains(last.Body, []byte(code)) {
			t.Errorf("%s: the last entry is %s", code, last.Body)
		}
	}
	action := f.want(f.admit(task, transfer(20)), call.Allow).Action
	f.want(f.Result(t.Context(), Result{Action: action, Value: "Bob has it"}), call.Allow)
	for _, e := range f.entries() {
		e.Private = nil
		if leaf, _ := canon.Encode(e); bytes.Contains(leaf, []byte(`Bob`)) || bytes.Contains(leaf, []byte("alice")) {
			t.Errorf("a leaf has the user's text: %s", leaf)
		}
	}
}

func TestCallsNeedAnOpenTask(t *testing.T) {
	f := newFixture(t, func(c *config.Config) { c.Grounding = "" })
	other := f.twin()
	f.want(f.verify(Opened{}, summary), call.Deny, call.NoTask)
	f.want(f.verify(Opened{Token: "made.up.token"}, summary), call.Deny, call.NoTask)
	f.want(f.verify(newFixture(t).openTask("alice"), summary), call.Deny, call.NoTask)

	ended := f.openTask("alice")
	f.want(f.verify(ended, transfer(2501)), call.Deny, call.Precondition) // now it is cached
	f.must(other.EndTask(t.Context(), ended.ID))
	f.want(f.verify(ended, summary), call.Deny, call.NoTask)
	if err := f.AddTurn(t.Context(), ended.ID, Turn{Request: "more"}); !errors.Is(err, ErrNoTask) {
		t.Errorf("a turn after the end: %v", err)
	}

	expired := f.openTask("alice")
	f.wait(f.config.TaskTTL)
	f.want(f.verify(expired, summary), call.Deny, call.NoTask)
}

func TestSelectedToolChecksHaveTheirOwnSwitches(t *testing.T) {
	f := newFixture(t, interpreted)
	limited, err := f.OpenTask(t.Context(), Task{Request: "Look", AllowedTools: []string{"get_account_summary"}})
	f.must(err)
	nothing, err := f.OpenTask(t.Context(), Task{Request: "Look", AllowedTools: []string{}})
	f.must(err)
	chosen := f.openTask("alice")
	f.must(f.AddTurn(t.Context(), chosen.ID, Turn{Selected: []string{"banking/get_account_summary"}}))

	f.want(f.verify(nothing, summary), call.Deny, call.NotSelected)
	for _, task := range []Opened{limited, chosen} {
		f.want(f.verify(task, summary), call.Allow)
		f.want(f.verify(task, card), call.Deny, call.NotSelected)
	}
	f.edit(settings, "", "checks: {selected: false}").activate()
	f.want(f.verify(chosen, card), call.Allow)
	f.want(f.verify(limited, card), call.Deny, call.NotSelected)
	f.edit(settings, "", "checks: {allowed_tools: false}").activate()
	f.want(f.verify(chosen, card), call.Deny, call.NotSelected)
	f.want(f.verify(limited, card), call.Allow)
}

func TestExactly10Of64RacingCallsFitABudgetOf10(t *testing.T) {
	f := newFixture(t)
	f.edit(bankingReview, "aliases: [balance]", "budgets: [{limit: 10, per: task}]").activate()
	gates, task := []*fixture{f, f.twin()}, f.openTask("alice")
	counts := race(64, func(i int) call.Verdict {
		g := gates[i%2]
		if i%4 < 2 {
			return g.admit(task, summary)
		}
		v := g.verify(task, summary)
		if !v.Allowed() {
			return v
		}
		return g.redeem(task, summary, v.Certificate)
	})
	if !maps.Equal(counts, map[string]int{"allow": 10, "BUDGET": 54}) {
		t.Errorf("got %v", counts)
	}
	f.want(f.admit(f.openTask("alice"), summary), call.Allow)
}

func TestSumsAreExactAndKeptByPrincipal(t *testing.T) {
	f := newFixture(t)
	f.edit(bankingReview, "limit: 5000", "limit: 0.3").activate()
	f.want(f.admit(f.openTask("alice"), transfer(0.1)), call.Allow)
	f.want(f.admit(f.openTask("alice"), transfer(0.2)), call.Allow)
	f.want(f.verify(f.openTask("alice"), transfer(0.0000001)), call.Deny, call.Budget)
	f.want(f.admit(f.openTask("bob"), transfer(0.3)), call.Allow)
	f.want(f.admit(f.openTask(""), transfer(0.1)), call.Deny, call.Budget)
}

func TestABudgetForgetsAfterItsWindow(t *testing.T) {
	f := newFixture(t)
	f.edit(settings, "", "budgets: [{name: secrets, tags: [secret], limit: 1, per: all, window: 2s}]").activate()
	f.want(f.admit(Opened{}, card), call.Allow)
	f.want(f.admit(Opened{}, summary), call.Allow)
	time.Sleep(2100 * time.Millisecond)
	if counts := race(8, func(int) call.Verdict { return f.admit(Opened{}, card) }); counts["allow"] == 0 || counts["BUDGET"] == 0 {
		t.Errorf("after the window: %v", counts)
	}
}

func TestLookBeforeYouCancel(t *testing.T) {
	f := newFixture(t)
	task := f.openTask("alice")
	f.want(f.admit(task, cancel), call.Deny, call.Precondition)
	look := f.want(f.admit(task, summary), call.Allow)
	f.want(f.admit(task, cancel), call.Deny, call.Precondition) // it has not seen the answer yet
	f.want(f.twin().Result(t.Context(), Result{Action: look.Action, Value: "one payment"}), call.Allow)
	f.want(f.admit(task, cancel), call.Allow)
	f.want(f.admit(Opened{}, cancel), call.Deny, call.Unavailable)
}

func TestAMisspeltFilterDenies(t *testing.T) {
	f := newFixture(t, interpreted)
	for _, filter := range []string{`"tag": "secrte"`, `"tool": "get_card_detail"`, `"tags": "secret"`} {
		f.edit("groundwall/shared/rule.rego", "", "package groundwall.shared\ndeny contains \"no\" if groundwall.called({"+filter+"})").activate()
		f.want(f.verify(f.openTask("alice"), summary), call.Deny, call.Unavailable)
	}
}

func TestResults(t *testing.T) {
	f := newFixture(t, interpreted)
	task := f.openTask("alice")
	report := func(action string, value any) call.Verdict {
		return f.Result(t.Context(), Result{Action: action, Value: value})
	}
	wrong := map[string]any{"amount": 200}

	f.want(report(f.verify(task, summary).Action, "never redeemed"), call.Deny, call.GroundingWall)
	action := f.want(f.admit(task, transfer(20)), call.Allow).Action
	f.want(report(action, wrong), call.Deny, call.Postcondition)
	f.want(report(action, "again"), call.Deny, call.GroundingWall)
	f.want(report(f.admit(task, summary).Action, strings.Repeat("x", MaxResultBytes)), call.Deny, call.Postcondition)

	f.edit("groundwall/contracts/banking/transfer/contract.rego", "deny_result", "freeze").activate()
	early := f.want(f.verify(task, summary), call.Allow).Certificate
	f.want(report(f.admit(task, transfer(20)).Action, wrong), call.Deny, call.Postcondition)
	f.want(f.verify(task, summary), call.Deny, call.Postcondition)
	f.want(f.redeem(task, summary, early), call.Deny, call.GroundingWall, call.Postcondition)
}

func TestShadowModeLetsThroughAndCertifiesNothing(t *testing.T) {
	f := newFixture(t)
	f.edit(bankingReview, "aliases: [pay, wire, send money]", "shadow: true").activate()
	task := f.openTask("alice")
	for amount, would := range map[int]call.Decision{20: call.Allow, 1500: call.Review, 9000: call.Deny} {
		for _, v := range []call.Verdict{f.verify(task, transfer(amount)), f.admit(task, transfer(amount))} {
			if !v.Allowed() || v.Shadow != would || v.Certificate != "" || v.Hold != "" {
				t.Errorf("%d: %+v", amount, v)
			}
		}
	}
	f.want(f.redeem(task, transfer(20), ""), call.Deny, call.GroundingWall)
	f.want(f.admit(task, cancel), call.Deny, call.Precondition) // only that tool is shadowed

	all := newFixture(t, func(c *config.Config) { c.Shadow = true })
	all.want(all.admit(Opened{}, `{"tool":"unpinned"}`), call.Allow, call.UnknownTool)
	all.want(all.admit(Opened{}, `{"tool":`), call.Deny, call.BadCall)
}

func TestAFailingRuleDenies(t *testing.T) {
	for _, engine := range []string{"", "interpreter"} {
		f := newFixture(t, func(c *config.Config) { c.Engine = engine })
		f.edit("groundwall/shared/rule.rego", "", `package groundwall.shared
deny contains "blocked" if startswith(object.get(input.arguments, "account", 1), "x")
deny contains {"code": "SIDE_EFFECT", "message": sprintf("bad %v", [input.arguments.account])} if startswith(input.arguments.account, "/etc")
deny contains false if input.arguments.account == "odd"`).activate()
		account := func(name string) string {
			return `{"tool":"get_account_summary","arguments":{"account":"` + name + `"}}`
		}
		f.want(f.verify(Opened{}, summary), call.Deny, call.Unavailable)
		f.want(f.verify(Opened{}, account(`/etc/x\u0001`)), call.Deny, call.SideEffect)
		f.want(f.verify(Opened{}, account("odd")), call.Deny, call.Precondition)
		f.want(f.verify(Opened{}, account("main")), call.Allow)
	}
}

func TestNothingIsAllowedWithoutTheLedger(t *testing.T) {
	f := newFixture(t)
	task := f.openTask("alice")
	certificate := f.want(f.verify(task, summary), call.Allow).Certificate
	f.must(f.ledger.Close())
	for _, v := range []call.Verdict{f.verify(task, summary), f.admit(task, summary), f.redeem(task, summary, certificate)} {
		if f.want(v, call.Deny, call.Unavailable); v.Certificate != "" {
			t.Error("a denial has a certificate")
		}
	}
}

func TestARepeatForMoreInputIsOneAction(t *testing.T) {
	f := newFixture(t)
	task := f.openTask("alice")
	action := f.want(f.admit(task, transfer(20)), call.Allow).Action
	f.want(f.Continue(t.Context(), request(task, transfer(20)), action), call.Allow)
	f.want(f.Continue(t.Context(), request(task, transfer(21)), action), call.Deny, call.GroundingWall)
	f.want(f.Continue(t.Context(), request(f.openTask("alice"), transfer(20)), action), call.Deny, call.GroundingWall)
	if actions, _ := f.ledger.Stream(t.Context(), record.ActionsStream(task.ID), ledger.None); len(actions) != 1 {
		t.Errorf("%d actions", len(actions))
	}
	f.want(f.Result(t.Context(), Result{Action: action}), call.Allow)
	f.want(f.Continue(t.Context(), request(task, transfer(20)), action), call.Deny, call.GroundingWall)
}
