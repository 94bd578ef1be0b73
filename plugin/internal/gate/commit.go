package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// maxAttempts bounds how often other processes can make a commit start over.
const maxAttempts = 32

// consistently runs attempt on the task's history, and again, on a fresh one,
// for as long as the ledger refuses its commit as out of date. The task may be nil.
//
// First attempts run side by side. A later one has the task to itself, so in
// one process the second attempt is the last.
func (g *Gate) consistently(ctx context.Context, t *task, attempt func(h *history, first bool) error) (err error) {
	once := func(first bool) error {
		if t != nil {
			defer t.lock(!first)()
		}
		if !first {
			if err := g.refresh(ctx); err != nil {
				return err
			}
		}
		h, err := g.historyOf(ctx, t, !first)
		if err != nil {
			return err
		}
		return attempt(h, first)
	}
	for n := range maxAttempts {
		if err = once(n == 0); !errors.As(err, new(*ledger.ConflictError)) {
			return err
		}
	}
	return fmt.Errorf("the task kept changing while the call was decided: %w", err)
}

// An entry is a [ledger.Draft] whose private part is not yet encoded.
type entry struct {
	ledger.Draft
	private any
}

func (t *trial) authorityEntry() entry {
	t.authority.Codes = call.Codes(t.decision.Reasons())
	e := entry{ledger.Draft{Kind: record.KindAuthority, Time: t.now, Body: t.authority}, &t.decision}
	if t.opensHold {
		e.Streams = []string{record.Holds, record.HoldStream(t.authority.Hold)}
		e.Claims = []record.Claim{t.holdClaim()}
	}
	return e
}

// sameTransaction stands for the authority that is committed just before its action.
const sameTransaction = 0

func (t *trial) actionEntry(authority int64) entry {
	e := entry{ledger.Draft{
		Kind:    record.KindAction,
		Body:    record.Action{Binding: t.authority.Binding, Authority: authority, Shadow: t.authority.Shadow, Reports: t.reports},
		Streams: []string{record.ActionStream(t.authority.Action)},
		Claims:  t.ledgerClaims(),
	}, call.Call{Tool: t.decision.Question.Name, Arguments: t.decision.Question.Arguments}}
	if t.history != nil {
		e.Streams = append(e.Streams, record.ActionsStream(t.history.id))
	}
	if t.authority.Approval != 0 && t.allowed() {
		e.Streams = append(e.Streams, record.HoldStream(t.authority.Hold))
	}
	return e
}

// commit is the point after which the trial's verdict may be returned.
func (t *trial) commit(ctx context.Context, entries ...entry) (err error) {
	t.receipt, err = t.gate.append(ctx, t.history, t.expect, entries...)
	switch {
	case t.opensHold && err == nil:
		t.gate.announce(t.authority, t.taskID(), t.now)
	case t.opensHold && errors.As(err, new(*ledger.BudgetError)):
		t.refuse(call.Budget, "budget", "too_many_holds", fmt.Sprintf("the call cannot be held for review: the limit is %d holds in an hour", maxHolds))
		return t.commit(ctx, t.authorityEntry())
	}
	return err
}

// append commits the entries of a task, or of none, and returns the receipt of the first.
func (g *Gate) append(ctx context.Context, h *history, expect map[string]int64, entries ...entry) (_ ledger.Receipt, err error) {
	none := ledger.Receipt{Seq: ledger.None}
	change := ledger.Change{Expect: expect, Entries: make([]ledger.Draft, len(entries))}
	for i, e := range entries {
		if e.Time.IsZero() {
			e.Time = g.hooks.Now()
		}
		if h != nil {
			e.Task = h.id
		}
		if d, ok := e.private.(*record.Decision); ok {
			e.Private, err = d.Encode()
		} else if e.private != nil {
			e.Private, err = json.Marshal(e.private)
		}
		if err != nil {
			return none, err
		}
		change.Entries[i] = e.Draft
	}
	receipts, err := g.ledger.Append(ctx, change)
	if h != nil && slices.ContainsFunc(entries, func(e entry) bool { return e.Kind != record.KindAuthority }) {
		h.task.behind.Store(true)
	}
	if err != nil {
		return none, err
	}
	return receipts[0], nil
}
