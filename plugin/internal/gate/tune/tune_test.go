package tune

import (
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

const (
	cancel   = `{"tool":"cancel_order","arguments":{"order_id":"A-1041"}}`
	invoice  = `{"tool":"send_invoice","arguments":{"email":"lee@example.com"}}`
	reminder = `{"tool":"send_reminder","arguments":{"email":"lee@example.com"}}`
	parcel   = `{"tool":"create_parcel","arguments":{"depot":"LHR-07"}}`
	prose    = "The customer was pleased, and gave lee@example.com as a contact when we spoke."
)

func TestSurveyGroupsAndLabels(t *testing.T) {
	r, ctx := shop(t), t.Context()
	r.ask("List the orders", `{"tool":"list_orders"}`)
	r.stop("", "List the orders", `{"tool":"<script>"}`)
	single := r.stop(Bad, "Send the invoice", invoice, prose)
	r.stop("", "Send the customer the invoice", invoice, prose)
	seen := r.survey()
	r.stop("", "Send that invoice", invoice, prose)

	group := Scope{Rule: "untrusted", Tool: "shop/send_invoice", Through: seen.Through}
	if n := must(r.LabelGroup(ctx, "kim", Good, group)); n != 1 {
		t.Errorf("the group's label went to %d calls", n)
	}
	// Another process finds the same in the ledger.
	s := must(New(r.gate).Survey(ctx, Scope{}))
	if g := s.Groups[0]; s.Calls != 5 || len(s.Groups) != 2 || g.Rule != "untrusted" || g.Stopped != (Count{1, 1, 1}) || s.Groups[1].Tool != Unpinned {
		t.Errorf("got %+v", s)
	}
	if tool := s.Tools[0]; tool.Tasks != 2 || tool.Hindered != 1 || tool.Advice != NeedsTune || tool.High != 1 {
		t.Errorf("got %+v", tool)
	}
	stops := must(r.Stops(ctx, group, 1))
	if len(stops) != 1 || stops[0].Turns[0] != "Send the customer the invoice" || stops[0].Arguments["email"] != "lee@example.com" || stops[0].Label != Good {
		t.Errorf("got %+v", stops)
	}
	if s := must(r.Survey(ctx, Scope{Since: time.Now().Add(time.Hour)})); s.Calls != 0 {
		t.Errorf("got %+v", s)
	}

	for _, err := range []error{r.LabelCalls(ctx, "kim", Good, single.Action, "none"), r.LabelCalls(ctx, "kim", "fine", single.Action)} {
		if !errors.Is(err, gate.ErrInvalid) || r.survey().Stopped.Bad != 1 {
			t.Errorf("got %v", err)
		}
	}

	l := must(ledger.Open(ctx, ledger.OptionsOf(r.gate.Config())))
	defer l.Close()
	must(l.Erase(ctx, ledger.Erasure{Tasks: []string{stops[0].Task}}))
	if s := r.survey(); s.Calls != 4 || s.Stopped.Good != 0 {
		t.Errorf("after an erasure: %+v", s)
	}
}

func TestApprovalsAreLabels(t *testing.T) {
	r, ctx := shop(t, func(c *config.Config) { c.Shadow = false }), t.Context()
	for _, approve := range []bool{true, false} {
		request := gate.Request{Token: must(r.gate.OpenTask(ctx, gate.Task{Request: "Send the invoice"})).Token, Call: must(call.Parse([]byte(invoice)))}
		r.gate.Admit(ctx, request)
		hold := r.gate.Admit(ctx, request).Hold
		must(0, r.gate.Settle(ctx, hold, gate.Answer{Approver: record.Approver{Name: "kim", By: record.ByApprover}, Approve: approve}))
		if v := r.gate.Admit(ctx, request); v.Allowed() != approve {
			t.Fatal(v)
		}
	}
	if n := must(r.LabelGroup(ctx, "kim", Good, Scope{Tool: "shop/send_invoice"})); n != 0 {
		t.Errorf("a group's label overruled %d answers", n)
	}
	if s := r.survey(); s.Calls != 2 || s.Stopped != (Count{Good: 1, Bad: 1}) {
		t.Errorf("got %+v", s)
	}
}

func TestAdvice(t *testing.T) {
	for _, c := range []struct {
		tasks, hindered, unsure int
		want                    Advice
	}{{0, 0, 0, NeedsCalls}, {72, 0, 0, NeedsCalls}, {73, 0, 0, Enforce}, {73, 0, 1, NeedsLabel}, {1000, 30, 5, Enforce}, {100, 6, 0, NeedsTune}} {
		r := Readiness{Tasks: c.tasks, Hindered: c.hindered}
		if r.advise(c.unsure); r.Advice != c.want {
			t.Errorf("%+v: got %+v", c, r)
		}
	}
	// Newcombe (1998), table I.
	if low, high := wilson(81, 263); math.Abs(low-0.2553) > 1e-4 || math.Abs(high-0.3662) > 1e-4 {
		t.Errorf("got %v to %v", low, high)
	}
}

func kindsOf(plan *Plan) (kinds []string) {
	for _, p := range plan.Proposals {
		for _, c := range p.Changes {
			kinds = append(kinds, c.Kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func TestAPatchMendsTheGoodCalls(t *testing.T) {
	r := shop(t)
	r.stop(Good, "Please shelve the purchase A-1041", cancel)
	r.stop(Good, "Shelve that purchase, A-1041", cancel)
	r.stop(Bad, "Show me the order A-1041", cancel)
	r.stop(Good, "Create a parcel", parcel)
	r.stop(Good, "Send the invoice", invoice, prose)
	r.stop(Bad, "Send the invoice", invoice)
	other := r.stop("", "Send a reminder", reminder, prose)
	stamp := snapshot.Stamp(r.dir)

	plan := must(r.Propose(t.Context(), r.dir, Scope{}))
	t.Logf("%+v", plan)
	if !slices.Equal(kindsOf(plan), []string{"alias", "source", "threshold"}) || plan.Before != (Count{4, 2, 1}) || plan.After != (Count{Bad: 2}) {
		t.Fatalf("got %+v", plan)
	}
	for _, p := range plan.Proposals {
		if i := slices.IndexFunc(p.Changes, func(c Change) bool { return c.Kind == "source" }); i >= 0 && p.Changes[i].Others[0].Action != other.Action {
			t.Errorf("it does not show the reminder: %+v", p)
		}
	}
	if snapshot.Stamp(r.dir) != stamp || strings.Contains(plan.Patch, "\n-m") {
		t.Errorf("the bundle was changed, or its other lines would be:\n%s", plan.Patch)
	}
	if n := r.apply(plan.Patch); n != 6 {
		t.Errorf("it has %d cases", n)
	}
	if again := must(r.Propose(t.Context(), r.dir, Scope{})); again.Patch != "" || again.Before != plan.After {
		t.Errorf("with the patch applied: %+v", again)
	}
}

func TestAnArgumentsKindIsNarrowerThanASource(t *testing.T) {
	r := shop(t)
	const note = "These costs have always stood under Overheads, as far as anyone remembers."
	r.stop(Good, "Create a booking", `{"tool":"create_booking","arguments":{"account":"Overheads"}}`, note)
	r.stop(Bad, "Create a payee", `{"tool":"create_payee","arguments":{"account":"Overheads"}}`, note)
	plan := must(r.Propose(t.Context(), r.dir, Scope{Rule: "untrusted", Tool: "shop/create_booking"}))
	if !slices.Equal(kindsOf(plan), []string{"kind"}) || plan.After != (Count{Bad: 1}) || r.apply(plan.Patch) != 1 {
		t.Errorf("got %+v", plan)
	}
}

func TestASpentBudgetIsNoMatterOfTuning(t *testing.T) {
	r := shop(t)
	harness.Write(t, filepath.Join(r.dir, "groundwall/tools/shop/data.yaml"), "tools: {list_orders: {budgets: [{limit: 0, per: task}]}}")
	must(r.gate.Load(t.Context()))
	r.stop(Good, "List the orders", `{"tool":"list_orders"}`)
	if plan := must(r.Propose(t.Context(), r.dir, Scope{})); plan.Patch != "" || strings.Contains(plan.Proposals[0].WhyNot, "pass under") {
		t.Errorf("got %+v", plan)
	}
}

func TestNoChangeIsProposed(t *testing.T) {
	r := shop(t)
	r.stop(Good, "Do not cancel the order A-1041", cancel)
	r.stop(Good, "Create a parcel", parcel)
	r.stop(Bad, "Create a parcel", parcel)
	plan := must(r.Propose(t.Context(), r.dir, Scope{}))
	if plan.Patch != "" || len(plan.Proposals) != 3 || !strings.Contains(plan.Proposals[0].WhyNot, "too many bad") || !strings.Contains(plan.Proposals[1].WhyNot, "no alias") {
		t.Errorf("got %+v", plan)
	}
}
