package tune

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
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
