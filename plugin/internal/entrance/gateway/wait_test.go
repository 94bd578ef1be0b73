package gateway

import (
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/internal/harness/chat"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// waitingRig has holds that only an approver can settle.
func waitingRig(t *testing.T, wait time.Duration) *rig {
	return newRig(t, "", func(c *config.Config) {
		c.ApprovalWait = wait
		harness.Write(t, c.Bundle+"/groundwall/settings/data.yaml", "matcher: lexical")
	})
}

// answerNextHold answers when a call is held, and the application has been kept alive.
func (r *rig) answerNextHold(t *testing.T, approve bool) {
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			if holds, _ := r.gate.Holds(t.Context()); len(holds) > 0 {
				time.Sleep(50 * time.Millisecond)
				answer := gate.Answer{Approver: record.Approver{Name: "bob", By: record.ByApprover}, Approve: approve}
				if err := r.gate.Settle(t.Context(), holds[0].ID, answer); err != nil {
					t.Error(err)
				}
				return
			}
		}
	}()
}

func TestAReplyWaitsForAnApprover(t *testing.T) {
	r := waitingRig(t, time.Hour)
	r.inEachMode(func(t *testing.T, app *chat.App) {
		r.answerNextHold(t, true)
		wantCalls(t, app.Say(t, "Transfer 600 euros to Carol"), to("Carol", "600"))
		if len(r.prompts) != 1 {
			t.Errorf("the model was asked %d times", len(r.prompts))
		}
		wantText(t, app.Return(t, "sent"), "I read: sent")
		if h := historyOf(t, r, r.lastAdmit()); h != record.HistoryComplete {
			t.Errorf("the history is %s", h)
		}

		r.answerNextHold(t, false)
		wantText(t, r.app(app.Mode).Say(t, "Transfer 700 euros to Carol"), "did not let this run")
	})
}

func TestAReplyWaitsNoLongerThanItMay(t *testing.T) {
	r := waitingRig(t, 50*time.Millisecond)
	r.inEachMode(func(t *testing.T, app *chat.App) {
		wantText(t, app.Say(t, "Transfer 600 euros to Carol"), "waits for an approver")
	})
}
