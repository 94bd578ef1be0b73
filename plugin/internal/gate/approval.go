package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ground/judge"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
)

const maxCommentBytes = 4 << 10

// Hold is a call that waits for a person, with what they need to judge it.
type Hold struct {
	ID        string         `json:"id"`
	Held      time.Time      `json:"held"`
	Expires   time.Time      `json:"expires"`
	Task      string         `json:"task,omitempty"`
	Principal string         `json:"principal,omitempty"`
	Turns     []string       `json:"turns"`
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments"`
	Reasons   []call.Reason  `json:"reasons"`
	// Judge is its ruling, if it was asked. Show its reason as untrusted text.
	Judge *judge.Ruling `json:"judge,omitempty"`

	seq      int64
	position record.Position
	bundle   string
	decision record.Decision
	task     *task
}

// Answer is what a person says of a held call.
type Answer struct {
	Approver record.Approver
	Approve  bool
	Comment  string
	// Entry, if set, is the [Hold.Entry] that they saw. The same call may have been held again since.
	Entry int64
}

// Hold returns the call that waits under id.
func (g *Gate) Hold(ctx context.Context, id string) (Hold, error) {
	none := fmt.Errorf("%w: %.64q is unknown, settled or expired", ErrNoHold, id)
	if !isID(id) {
		return Hold{}, none
	}
	e, err := g.ledger.Last(ctx, record.HoldStream(id))
	if errors.Is(err, ledger.ErrNotFound) || err == nil && !g.waiting(e) {
		return Hold{}, none
	} else if err != nil {
		return Hold{}, err
	}
	hold := Hold{ID: id, Held: e.Time, Expires: e.Time.Add(g.config.ApprovalTTL), Task: e.Task, Turns: []string{}, seq: e.Seq}
	var authority record.Authority
	if err := decode(e, &authority, &hold.decision); err != nil {
		return Hold{}, err
	}
	hold.Tool, hold.bundle, hold.position = authority.Tool, authority.Bundle, authority.Position
	hold.Arguments, hold.Reasons = hold.decision.Question.Arguments, hold.decision.Reasons()
	tape, err := builtin.Replay(hold.decision.Answers)
	if err != nil {
		return Hold{}, err
	}
	if hold.Judge, _ = tape.Ruling(); e.Task == "" {
		return hold, nil
	}

	if hold.task, err = g.task(ctx, e.Task); err != nil {
		return Hold{}, err
	}
	h, err := g.historyOf(ctx, hold.task, true)
	if err != nil {
		return Hold{}, err
	}
	if err := g.checkOpen(h); err != nil {
		return Hold{}, fmt.Errorf("%w: its task is over", ErrNoHold)
	}
	hold.Principal = h.principal
	for _, turn := range h.turns {
		hold.Turns = append(hold.Turns, turn.Text)
	}
	return hold, nil
}

// Settle records a person's answer to a held call. If it approves, the same
// call passes once, until the approval expires.
func (g *Gate) Settle(ctx context.Context, id string, answer Answer) error {
	hold, err := g.Hold(ctx, id)
	if err != nil {
		return err
	}
	return g.consistently(ctx, hold.task, func(h *history, _ bool) error {
		expect := map[string]int64{record.Restores: g.restored.Load()}
		approval, err := g.approvalEntry(ctx, h, expect, id, answer)
		if err == nil {
			_, err = g.append(ctx, h, expect, approval)
		}
		return err
	})
}

// approvalEntry checks an answer against the policy, and adds what that relied on to expect.
func (g *Gate) approvalEntry(ctx context.Context, h *history, expect map[string]int64, id string, answer Answer) (entry, error) {
	hold, err := g.Hold(ctx, id)
	if err := errors.Join(err, checkText("comment", answer.Comment, maxCommentBytes)); err != nil {
		return entry{}, err
	}
	if answer.Entry != 0 && answer.Entry != hold.seq {
		return entry{}, fmt.Errorf("%w: the call was held again after it was shown", ErrNoHold)
	}
	if h != nil && hold.Task != h.id {
		return entry{}, fmt.Errorf("%w: it is not one of this task's", ErrNoHold)
	}
	p, err := g.policyOf(ctx, hold.bundle)
	if err != nil {
		return entry{}, err
	}
	if answer.Approver.By == record.ByUser {
		err = g.confirmable(ctx, p, h, hold.decision)
	} else {
		err = g.maySettle(ctx, p, h, hold.decision.Question, answer.Approver)
	}
	stream := record.HoldStream(id)
	expect[stream], expect[record.SnapshotStream(p.Bundle)] = hold.seq, p.seq
	return entry{
		ledger.Draft{Kind: record.KindApproval, Streams: []string{stream}, Body: record.Approval{
			Hold: id, Authority: hold.seq, Approved: answer.Approve, By: answer.Approver.By,
			Expires: g.hooks.Now().Add(g.config.ApprovalTTL).UTC(),
		}},
		record.ApprovalText{Approver: answer.Approver.Name, Comment: answer.Comment},
	}, err
}

// maySettle asks the policy whether someone may settle the held question.
func (g *Gate) maySettle(ctx context.Context, p *policy, h *history, q record.Question, who record.Approver) error {
	q.Ask, q.Approver = record.AskApproval, &who
	return g.permits(ctx, p, h, q)
}

// confirmable returns why the user's own word would not release a held call, or nil.
func (g *Gate) confirmable(ctx context.Context, p *policy, h *history, held record.Decision) error {
	q := held.Question
	if err := g.maySettle(ctx, p, h, q, record.Approver{Name: h.principal, By: record.ByUser}); err != nil {
		return err
	}
	q.Approval = held.Settle(true, record.ByUser)
	if err := g.permits(ctx, p, h, q); err != nil {
		return fmt.Errorf("the call needs an approver: %w", err)
	}
	return nil
}

func (g *Gate) permits(ctx context.Context, p *policy, h *history, q record.Question) error {
	d := record.Decision{Question: q}
	switch g.ask(ctx, p, h, &d); {
	case d.Outcome == nil:
		return errors.New(d.Refusal[0].Message)
	case d.Outcome.Decision != call.Allow:
		return fmt.Errorf("%w: %s", ErrForbidden, d.Outcome.Reasons[0].Message)
	}
	t := &trial{gate: g} // a held call makes its claims only once it is released
	t.claim(d.Outcome.Claims)
	if t.checkBudgets(ctx); len(t.decision.Refusal) > 0 {
		return fmt.Errorf("%w: %s", ErrForbidden, t.decision.Refusal[0].Message)
	}
	return nil
}
