package gate

import (
	"context"
	"errors"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
)

// The path of a call:
//
//	Verify:  read ▶ decide ▶ ledger: authority ▶ certificate
//	Redeem:  read ▶ wall ▶ (decide again) ▶ ledger: action
//	Admit:   read ▶ decide ▶ ledger: authority and action ▶ spent certificate
//
// Nothing is decided under the ledger's lock. A commit names the snapshot and
// the history that its decision read; if either has moved, the ledger refuses
// the commit and the call starts over.

// Request is a call as an entrance received it.
type Request struct {
	Call call.Call
	// Token is the task's token, if the call came with one.
	Token string
	// Entrance names the way in, for the record.
	Entrance string

	// Unreadable is why Call could not be read. Unavailable is why the entrance
	// could not check what it must. Either denies the call, on the record.
	Unreadable, Unavailable error
	// Live is the manifest hash of the definition that the server publishes
	// now, [Withdrawn] if it has none, or "" if the entrance does not watch.
	Live string
	// Blind says that the entrance never sees results.
	Blind bool
	// Reports promises that the agent gets nothing of this call's result before
	// [Gate.Result] has allowed it. Without that promise the agent may have read
	// the result, so the task's history is partial until it is reported.
	Reports bool
	// Explain asks for the evidence's explanation.
	Explain bool
}

// Withdrawn is [Request.Live] for a tool that its server no longer lists.
const Withdrawn = "withdrawn"

// Verify decides a call. If it may run, the verdict has the certificate that
// [Gate.Redeem] takes, and its authority is already durable.
func (g *Gate) Verify(ctx context.Context, r Request) call.Verdict {
	return g.try(ctx, "verify", r, func(t *trial) error {
		t.decide(ctx)
		if t.allowed() {
			t.checkBudgets(ctx)
		}
		if err := t.commit(ctx, t.authorityEntry()); err != nil {
			return err
		}
		return t.certify(ctx)
	})
}

// Redeem is the wall. It accepts a certificate once, for the tool, arguments
// and task that it was issued for. If the verdict allows, the action is
// durable and the call must run now or never.
func (g *Gate) Redeem(ctx context.Context, r Request, certificate string) call.Verdict {
	return g.try(ctx, "redeem", r, func(t *trial) error {
		t.authority.Shadow = false // the wall has no shadow mode
		grant, err := t.openCertificate(ctx, certificate)
		switch {
		case err != nil:
			return err
		case grant == nil:
			return t.commit(ctx, t.authorityEntry())
		case t.stillHolds(grant):
			t.adopt(grant)
			return t.run(ctx, t.actionEntry(grant.seq))
		}

		t.authority.Replaces = grant.seq
		if h := t.history; h != nil && !r.Blind { // what began after the call was written cannot have shaped it
			t.decision.Question.History = h.seen(grant.authority.Position.Actions)
		}
		if t.decide(ctx); !t.allowed() {
			t.refuseAtWall("decided_again", "the certificate no longer holds: the call was decided again, and is not allowed now")
			return t.commit(ctx, t.authorityEntry())
		}
		return t.run(ctx, t.authorityEntry(), t.actionEntry(sameTransaction))
	})
}

// Admit is [Gate.Verify] and [Gate.Redeem] in one transaction, for an entrance
// that runs the call itself. The certificate in the verdict is already spent.
func (g *Gate) Admit(ctx context.Context, r Request) call.Verdict {
	return g.try(ctx, "admit", r, func(t *trial) error {
		if t.decide(ctx); !t.allowed() && !t.authority.Shadow {
			return t.commit(ctx, t.authorityEntry())
		}
		if err := t.run(ctx, t.authorityEntry(), t.actionEntry(sameTransaction)); err != nil {
			return err
		}
		return t.certify(ctx)
	})
}

// decide asks the policy, and for a call that it would hold, what a person has said.
func (t *trial) decide(ctx context.Context) {
	if len(t.decision.Refusal) > 0 {
		return
	}
	t.ask(ctx)
	if t.authority.Decision == call.Review && !t.authority.Shadow {
		t.applyApproval(ctx)
	}
}

// run commits an action, which spends the certificate, the approval and the
// budgets. If a budget has run out, it records a denial instead.
func (t *trial) run(ctx context.Context, entries ...entry) error {
	err := t.commit(ctx, entries...)
	spent, ok := errors.AsType[*ledger.BudgetError](err)
	if !ok {
		return err
	}
	t.refuseBudget(spent)
	if t.authority.Shadow {
		return t.commit(ctx, t.authorityEntry(), t.actionEntry(sameTransaction))
	}
	return t.commit(ctx, t.authorityEntry())
}

// try takes a call through one step, again if the ledger moved meanwhile. A
// step that fails denies.
func (g *Gate) try(ctx context.Context, step string, r Request, take func(*trial) error) call.Verdict {
	start := g.hooks.Now()
	g.crowd.join()
	defer g.crowd.leave()
	task, noTask := g.taskOf(ctx, r.Token)
	var t *trial
	err := g.consistently(ctx, task, func(h *history, first bool) (err error) {
		if t, err = g.newTrial(r, h, noTask); err != nil {
			return err
		}
		t.readGrants(ctx)
		if t.cached = first; first && step == "verify" {
			t.expectActions() // finds out, at no cost, if another gate has acted for the task
		}
		if err = take(t); errors.As(err, new(*ledger.ConflictError)) && !g.shadowsAll() {
			t.authority.Shadow = false // the snapshot that asked for it may be what moved
		}
		return err
	})

	event := Event{Step: step, Arguments: r.Call.Arguments, Entry: ledger.None}
	if t != nil {
		event.Verdict, event.Entry, event.Engine = t.verdict(), t.receipt.Seq, t.authority.Engine
		event.Tool, event.Task, event.Policy = t.authority.Tool, t.taskID(), t.policy.Snapshot
	}
	if err != nil {
		event.Verdict = unavailable(r.Call.Tool, err)
		if t != nil && t.authority.Shadow {
			letThrough(&event.Verdict)
		}
	}
	event.Duration, event.JudgeTokens = g.hooks.Now().Sub(start), g.options.Models.TakeTokens()
	g.hooks.Decided(ctx, event)
	return event.Verdict
}

func unavailable(tool string, err error) call.Verdict {
	return call.Denial(tool, call.Unavailable, "gate", err.Error())
}
