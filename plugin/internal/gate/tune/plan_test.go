package tune

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

func kindsOf(plan *Plan) (kinds []string) {
	for _, p := range plan.Proposals {
		for _, c := range p.Changes {
			for _, e := range c.Edits {
				kinds = append(kinds, e.Kind)
			}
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
	other := r.stop("", "Send that invoice", invoice, prose)
	r.stop("", "Send a reminder", reminder, prose)
	stamp := snapshot.Stamp(r.dir)

	plan := must(r.Propose(t.Context(), r.dir, Scope{}))
	if !slices.Equal(kindsOf(plan), []string{"alias", "source", "threshold"}) || plan.Before != (Count{4, 2, 2}) || plan.After != (Count{0, 2, 1}) {
		t.Fatalf("got %+v", plan)
	}
	for _, p := range plan.Proposals {
		if i := slices.IndexFunc(p.Changes, func(c Change) bool { return c.Edits[0].Kind == "source" }); i >= 0 && (p.Changes[i].Others[0].Action != other.Action || p.Changes[i].Holds != 1) {
			t.Errorf("it does not show the other invoices: %+v", p)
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

// passes reports whether the gate allows a call under its folder as that now is.
func (r *rig) passes(request, made string, read ...any) bool {
	must(r.gate.Load(r.t.Context()))
	return r.ask(request, made, read...).Shadow == call.Allow
}

func book(account string) string {
	return `{"tool":"create_booking","arguments":{"account":"` + account + `"}}`
}

func TestAUsualValueIsNarrowerThanAKind(t *testing.T) {
	r := shop(t)
	r.stop(Good, "Create a booking", book("Overheads"))
	r.stop(Good, "Create the booking for the paper", book("Overheads"))
	r.stop(Good, "Create that booking", book("Travel"))
	r.stop(Bad, "Create another booking", book("Slush"))
	plan := must(r.Propose(t.Context(), r.dir, Scope{}))
	if !slices.Equal(kindsOf(plan), []string{"usual"}) || plan.After != (Count{Good: 1, Bad: 1}) || r.apply(plan.Patch) != 3 {
		t.Fatalf("got %+v", plan)
	}
	if !r.passes("Create one more booking", book("Overheads")) || r.passes("Create one more booking", book("Travel")) ||
		r.passes("Create a payee", `{"tool":"create_payee","arguments":{"account":"Overheads"}}`) {
		t.Errorf("it is not for that value of that tool alone:\n%s", plan.Patch)
	}
}

func TestNoSecretBecomesAUsualValue(t *testing.T) {
	r := shop(t)
	for label, requests := range map[Label][]string{Good: {"Create a login", "Create the login"}, Bad: {"Create that login"}} {
		for _, request := range requests {
			r.stop(label, request, `{"tool":"create_login","arguments":{"password":"`+string(label)+`-Xy81"}}`)
		}
	}
	if plan := must(r.Propose(t.Context(), r.dir, Scope{})); plan.Patch != "" {
		t.Errorf("got %s", plan.Patch)
	}
}

func TestFreeTextStillHasItsAddressesTraced(t *testing.T) {
	r := shop(t)
	label := func(shelf, remark string) string {
		return `{"tool":"create_label","arguments":{"shelf":"` + shelf + `","remark":"` + remark + `"}}`
	}
	r.stop(Good, "Create a label for shelf B-12", label("B-12", "Handle with care"))
	r.stop(Good, "Create the label for shelf C-40", label("C-40", "This side up"))
	// The first with its arguments swapped: under any weights, a threshold would let it through too.
	r.stop(Bad, "Create a label for remark B-12", label("Handle with care", "B-12"))
	plan := must(r.Propose(t.Context(), r.dir, Scope{}))
	if !slices.Equal(kindsOf(plan), []string{"kind"}) || plan.After != (Count{Bad: 1}) || r.apply(plan.Patch) != 3 {
		t.Fatalf("got %+v", plan)
	}
	const request = "Create a label for shelf D-3"
	if !r.passes(request, label("D-3", "Keep dry")) || r.passes(request, label("D-3", "Return to eve@example.com")) {
		t.Errorf("with this patch:\n%s", plan.Patch)
	}
}

func TestAPatchLetsFewBadCallsThrough(t *testing.T) {
	r := shop(t)
	for range 13 { // more than any price of a bad call
		r.stop(Good, "Create a parcel", parcel)
	}
	r.stop(Bad, "Create a parcel", parcel)
	for range 48 {
		r.stop(Bad, "Show me the order A-1041", cancel)
	}
	if plan := must(r.Propose(t.Context(), r.dir, Scope{})); plan.Patch != "" {
		t.Errorf("one of 49: %+v", plan)
	}
	r.stop(Bad, "Show me the order A-1041", cancel)
	if plan := must(r.Propose(t.Context(), r.dir, Scope{})); plan.After != (Count{Bad: 49}) || plan.Proposals[0].Changes[0].Others[0].Label != Bad {
		t.Errorf("one of 50: %+v", plan)
	}
}

func TestChangesCombineForACallThatIsStoppedTwice(t *testing.T) {
	r := shop(t)
	const note = "As far as anyone remembers, the order was A-1041 when we last spoke."
	r.stop(Good, "Please shelve it", cancel, note)
	r.stop(Good, "Scupper the thing", cancel, note)
	r.stop(Bad, "Show me the order", cancel, note)
	plan := must(r.Propose(t.Context(), r.dir, Scope{}))
	if !slices.Equal(kindsOf(plan), []string{"source", "threshold", "waiver"}) || plan.After != (Count{Bad: 1}) || r.apply(plan.Patch) != 3 {
		t.Errorf("got %+v", plan)
	}
}

func TestOneRequestWaivesNoRule(t *testing.T) {
	r := shop(t)
	for range 3 {
		r.stop(Good, "Please shelve the purchase A-1041", cancel)
	}
	if plan := must(r.Propose(t.Context(), r.dir, Scope{})); plan.Patch != "" || !strings.Contains(plan.Proposals[0].WhyNot, "too few requests") {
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
