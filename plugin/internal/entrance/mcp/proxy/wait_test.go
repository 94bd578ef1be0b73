package proxy

import (
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

func waitUpTo(d time.Duration) func(*config.Config) {
	return func(c *config.Config) { c.ApprovalWait = d }
}

// beginHeld sends a call that is held, and returns once the client has heard that it waits.
func (r *rig) beginHeld(t *testing.T, arguments string) (id, hold string) {
	t.Helper()
	id = r.begin("tools/call", invoke("sell", arguments))
	notice, holds := r.next(), must(r.gate.Holds(t.Context()))
	hold = holds[len(holds)-1].ID
	if notice.Params.Text("progressToken") != "p" || !strings.Contains(notice.Params.Text("message"), hold) {
		t.Fatalf("got %s, want progress on hold %s", notice.Raw, hold)
	}
	return id, hold
}

func (r *rig) answer(t *testing.T, hold string, approve bool) {
	t.Helper()
	must(0, r.gate.Settle(t.Context(), hold, gate.Answer{Approver: record.Approver{Name: "bob", By: record.ByApprover}, Approve: approve}))
}

// response passes over notices of progress.
func (r *rig) response() *wire.Message {
	for {
		if m := r.next(); m.IsResponse() {
			return m
		}
	}
}

func TestAHeldCallWaitsForItsAnswer(t *testing.T) {
	each(t, waitUpTo(time.Hour), func(t *testing.T, r *rig) {
		_, hold := r.beginHeld(t, `{"amount":1}`)
		r.begin("tools/call", invoke("read", `{}`)) // others do not wait behind it
		wantRan(t, r.response(), "")
		r.wantCalls(t, 1)
		r.answer(t, hold, true)
		wantRan(t, r.response(), "")

		_, hold = r.beginHeld(t, `{"amount":1}`) // the approval is spent
		r.answer(t, hold, false)
		wantRefused(t, r.response(), "refused this call")
		r.wantCalls(t, 2)
	})
}

func TestACallThatNobodyAnswersComesBackWithItsHold(t *testing.T) {
	r := start(t, setup{"http", "http", true, waitUpTo(50 * time.Millisecond)})
	r.begin("tools/call", invoke("sell", `{}`))
	m := r.response()
	wantRefused(t, m, "holding this call")
	hold := m.Result.Object("_meta").Object("groundwall/hold")
	if hold.Text("id") != must(r.gate.Holds(t.Context()))[0].ID || hold.List("reasons")[0].Text("message") != "selling needs a person" {
		t.Errorf("got %s", m.Raw)
	}
	r.wantCalls(t, 0)
}

func TestACancelledCallSpendsNoApproval(t *testing.T) {
	r := start(t, setup{"stdio", "stdio", false, waitUpTo(time.Hour)})
	id, hold := r.beginHeld(t, `{}`)
	r.notify(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
	r.begin("ping", "")
	r.response()
	r.answer(t, hold, true)
	r.begin("tools/call", invoke("sell", `{}`))
	if m := r.response(); string(m.ID) == id {
		t.Errorf("the cancelled call got %s", m.Raw)
	} else {
		wantRan(t, m, "")
	}
	r.wantCalls(t, 1)
}
