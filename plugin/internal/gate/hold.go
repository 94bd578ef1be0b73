package gate

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// maxHolds is how many calls of one task may be held in an hour, so that an
// agent cannot bury its approvers. Calls without a task count together.
const maxHolds = 1000

// applyApproval takes a call that the policy would hold. If a person has
// settled it, the policy is asked again. If not, the call waits under its hold.
func (t *trial) applyApproval(ctx context.Context) {
	id, err := t.holdID(ctx)
	if t.fail(err) {
		return
	}
	t.authority.Hold = id
	stream := record.HoldStream(id)
	last, err := t.gate.ledger.Last(ctx, stream)
	if errors.Is(err, ledger.ErrNotFound) {
		last.Seq = ledger.None
	} else if t.fail(err) {
		return
	}
	t.expect[stream] = last.Seq

	settlement, err := t.settlement(ctx, last)
	if t.fail(err) {
		return
	}
	if settlement != nil {
		unsettled := t.decision
		t.decision.Question.Approval = settlement
		if t.ask(ctx); t.authority.Decision != call.Review {
			t.authority.Approval = last.Seq
			return
		}
		t.decision = unsettled // there are new doubts, and the next approver must see them all
	}
	t.opensHold = !t.gate.waiting(last)
	t.confirmable = t.history != nil && t.gate.confirmable(ctx, t.policy, t.history, t.decision) == nil
}

// holdID names this exact call: its task, its tool and its arguments.
func (t *trial) holdID(ctx context.Context) (string, error) {
	secret := t.salt[:]
	if t.history == nil { // each call then has a salt of its own, which a retry would not share
		_, key, err := t.gate.ledger.Signer(ctx, "task")
		if err != nil {
			return "", err
		}
		secret = key.Seed()
	}
	exact, err := canon.Marshal([]any{"hold", t.policy.Bundle, t.tool.ID, t.tool.BehaviorHash, t.decision.Question.Arguments})
	mac := hmac.New(sha256.New, secret)
	mac.Write(exact)
	return idEncoding.EncodeToString(mac.Sum(nil)[:15]), err
}

// holdClaim counts a new hold against [maxHolds].
func (t *trial) holdClaim() record.Claim {
	return record.Claim{Key: record.Holds + "/" + t.taskID(), Amount: "1", Limit: strconv.Itoa(maxHolds), Window: int64(time.Hour.Seconds())}
}

// settlement returns what a person said, if last is an approval that still counts.
func (t *trial) settlement(ctx context.Context, last ledger.Entry) (*record.Settlement, error) {
	if last.Kind != record.KindApproval || last.Seq < t.expect[record.Restores] {
		return nil, nil
	}
	var approval record.Approval
	if err := json.Unmarshal(last.Body, &approval); err != nil {
		return nil, err
	}
	overtaken := approval.By == record.ByUser && t.history.lastTurn > last.Seq // the user has spoken since
	if overtaken || !t.now.Before(approval.Expires) {
		return nil, nil
	}
	held, err := t.gate.ledger.Entry(ctx, approval.Authority)
	if err != nil || held.Erased {
		return nil, err
	}
	var shown record.Decision
	if err := canon.Unmarshal(held.Private, &shown); err != nil {
		return nil, err
	}
	return shown.Settle(approval.Approved, approval.By), nil
}

// waiting reports whether the last entry of a hold's stream is a call that can still be settled.
func (g *Gate) waiting(last ledger.Entry) bool {
	return last.Kind == record.KindAuthority && !last.Erased && last.Seq > g.restored.Load() &&
		g.hooks.Now().Before(last.Time.Add(g.config.ApprovalTTL))
}
