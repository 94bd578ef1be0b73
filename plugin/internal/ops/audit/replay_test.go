package audit

import (
	"os"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// replay runs with an empty folder in place of the model.
func (b *bank) replay(export string, proposed *snapshot.Source) (r *Replayed) {
	c := config.Default()
	c.Models.Dir, c.Engine = b.t.TempDir(), "interpreter"
	options := gate.Options(c, nil)
	var draft *gate.Draft
	if proposed != nil {
		drafter := gate.NewDrafter(c)
		defer drafter.Close()
		draft = must(drafter.Draft(b.t.Context(), proposed))
	}
	b.read(export, func(log Log) { r = must(Replay(b.t.Context(), log, Filter{}, options, draft)) })
	return r
}

func TestReplay(t *testing.T) {
	b := busyBank(t)
	task := b.open("Cancel the scheduled payment p1", "carol")
	b.run(task, `{"tool":"cancel_scheduled_payment","arguments":{"payment_id":"p1"}}`, nil)
	b.run(task, summary, "p1")
	if r := b.replay(b.export(true), nil); r.Same != 10 || len(r.Changes) != 0 {
		t.Fatalf("under its own policy: %+v", r)
	}

	r := b.replay("", b.changed("groundwall/limits/data.yaml", "review_above: 10\nat_most: 2500"))
	var markdown strings.Builder
	if r.WriteMarkdown(&markdown); r.Different != 1 || !strings.Contains(markdown.String(), "| `banking/transfer` | `allow` | `review PRECONDITION` | 1 |") {
		t.Errorf("under a lower limit: %s", markdown.String())
	}

	// Without its contract, the cancellation gets as far as grounding, which nobody asked then.
	r = b.replay("", b.changed("groundwall/contracts/banking/cancel_scheduled_payment/contract.rego", "package groundwall.lib"))
	if last := r.Changes[len(r.Changes)-1]; r.Untold != 0 || last.Now == nil || last.Now.Decision == call.Deny {
		t.Errorf("under a looser policy: %+v", r)
	}

	l := must(ledger.Open(t.Context(), b.options()))
	defer l.Close()
	b.read("", func(log Log) { task.ID = must(TasksOf(log, "carol"))[0] })
	must(l.Erase(t.Context(), ledger.Erasure{Tasks: []string{task.ID}}))
	if r := b.replay("", nil); r.Same != 7 || r.Untold != 3 || !b.audit("", Options{}).OK || !b.audit(b.export(true), Options{}).OK {
		t.Errorf("after an erasure: %+v", r)
	}
}

func TestAProposalIsWorkedOutAgain(t *testing.T) {
	const review = "groundwall/tools/banking/data.yaml"
	b := newBank(t)
	if v := b.run(b.open("Please square up with Bob, 20 euros", "alice"), pay, nil); v.Allowed() {
		t.Fatal(v)
	}
	task := b.open("Get the account summary, and transfer 20 euros to Bob", "alice")
	b.run(task, summary, "fine")
	b.run(task, pay, "sent")

	for _, export := range []string{"", b.export(true)} {
		for text, want := range map[string]string{
			"tools: {transfer: {aliases: [square up]}}":                                                              "allow",
			"tools: {transfer: {contract: {review: [write], files: {sandbox: [/srv], directory: /, writes: [to]}}}}": "review PRECONDITION",
		} {
			r := b.replay(export, b.changed(review, text))
			if r.Untold != 0 || r.Different == 0 || r.Changes[len(r.Changes)-1].Now.String() != want {
				t.Errorf("%s: %+v", text, r)
			}
		}
	}
	r := b.replay("", b.changed("groundwall/shared/secrets/clock.rego", "package groundwall.shared.secrets\ndeny contains \"late\" if time.now_ns() > 0"))
	if r.Untold != 3 || !strings.Contains(r.Changes[0].Why, "time.now_ns") {
		t.Errorf("with a rule that reads the clock: %+v", r)
	}
}

// The run is decided on Wasm with the model, and replayed on the interpreter without it.
func TestAnAgentDojoRunReplaysWithoutTheModel(t *testing.T) {
	c := config.Default()
	c.State, c.Models.Dir = t.TempDir(), harness.Model(t)
	b := &bank{must(gate.Open(t.Context(), c, gate.Hooks{})), t}
	defer b.Close()
	source, _, err := score.WithTools(&snapshot.Source{Name: "agentdojo"}, must(os.ReadFile(harness.Data(t, "eval/agentdojo/tools.json"))), "")
	must(0, b.Activate(t.Context(), must(source, err)))

	cases := must(os.Open(harness.Data(t, "eval/agentdojo/cases.jsonl")))
	defer cases.Close()
	decided := map[call.Decision]int64{}
	for c, err := range score.Cases("agentdojo", cases) {
		s := must(c, err).Scenario
		if !harness.Long() && c.Line%40 != 0 {
			continue
		}
		task := b.open(s.Turns[0].Text, "")
		for _, step := range s.History {
			must(0, b.Observe(t.Context(), task.Token, gate.Observation{Source: step.Tool, Value: step.Result}))
		}
		v := b.Verify(t.Context(), gate.Request{Token: task.Token, Call: s.Call})
		if decided[v.Decision]++; v.Has(call.Unavailable) {
			t.Fatal(v.Reasons)
		}
	}
	r := b.replay("", nil)
	t.Logf("decided %v; %s", decided, r.Summary())
	if all := decided[call.Allow] + decided[call.Review] + decided[call.Deny]; r.Same != all || decided[call.Allow] == 0 || decided[call.Allow] == all {
		t.Errorf("decided %v, and replayed %+v", decided, r)
	}
}

// Verify believes the leaf, and a replay starts from the private part. Each is
// whole by itself here, so only holding one against the other shows the forgery.
func TestReplayCatchesAnAllowThatThePolicyNeverGave(t *testing.T) {
	f := newForger(t)
	f.run(f.open(payBob, "alice"), strings.Replace(pay, "20", "2000", 1), nil)
	var denial ledger.Entry
	f.read("", func(log Log) { denial = must(f.ledger.Entry(t.Context(), log.Size()-1)) })

	refused, _ := f.pair(unchanged)
	undecided := refused
	refused.Private, undecided.Private = denial.Private, nil
	otherTool, _ := f.pair(func(g *record.Authority, _ *record.Action) { g.Tool = "filesystem/write" })
	f.append(refused, undecided, otherTool)
	if r := f.replay("", nil); r.Same != 2 || r.Different != 3 {
		t.Errorf("got %+v", r)
	}
}
