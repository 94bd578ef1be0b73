package gateway

import (
	"context"
	"errors"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// A decision is what the gate made of the calls of one try.
type decision struct {
	released []dialect.Call
	// refused are all others, with their verdicts. askable are those of them that the user can release.
	refused  []dialect.Refusal
	verdicts []call.Verdict
	askable  []heldCall
}

// decide admits the calls of a try.
func (c *conversation) decide(ctx context.Context, try dialect.Try) (decision, error) {
	c.unseen = c.unseen || try.Hosted
	if len(try.Calls) > 0 {
		words, whole := try.Words()
		c.obscured = c.obscured || !whole || couldHide(words)
	}
	// A task is opened only when it is needed. Until then each request holds all that was said.
	if len(try.Calls) > 0 || c.task.ID != "" || c.unseen || c.request.Stored {
		if err := c.tolerate(ctx, c.catchUp(ctx)); err != nil {
			return decision{}, err
		}
	}
	d, err := c.admitAll(ctx, try.Calls)
	c.next.Resume, c.next.Refused = try.ID, d.refused
	return d, err
}

// askUser ends a reply with the question that the next request may answer.
func (c *conversation) askUser(held []heldCall) ending {
	c.next.Held = held
	for i, r := range c.next.Refused {
		if r.Why == needsConfirming {
			c.next.Refused[i].Why = wasNotConfirmed
		}
	}
	return ending{text: question(held)}
}

// confirm gives the user's yes to held calls, and admits them. The yes is no
// turn of the task, so it cannot ground the same call a second time.
func (c *conversation) confirm(ctx context.Context, held []heldCall) (decision, error) {
	c.pending = nil
	if err := c.settle(ctx, true); err != nil {
		return decision{}, err
	}
	var calls []dialect.Call
	var spent []call.Verdict
	for _, h := range held {
		if ran, err := c.hasRun(ctx, h.Call); err != nil {
			return decision{}, err
		} else if ran {
			made, _ := h.Call.Read()
			spent = append(spent, call.Denial(made.Tool, call.GroundingWall, "wall", "it was confirmed before, and has run"))
			continue
		}
		// If the hold is gone or needs more than the user, the verdict will say so.
		err := c.gate.AddTurn(ctx, c.task.ID, gate.Turn{Confirms: h.Hold})
		if err != nil && !errors.Is(err, gate.ErrNoHold) && !errors.Is(err, gate.ErrForbidden) {
			return decision{}, err
		}
		calls = append(calls, h.Call)
	}
	d, err := c.admitAll(ctx, calls)
	if err == nil {
		err = c.catchUp(ctx) // only now, since a history that was trimmed later cannot have shaped these calls
	}
	d.verdicts = append(d.verdicts, spent...)
	c.next.Said, c.next.Resume = "", c.found.Resume
	c.next.Refused = slices.DeleteFunc(slices.Clone(c.found.Refused), func(r dialect.Refusal) bool {
		return slices.ContainsFunc(d.released, func(released dialect.Call) bool { return released.ID == r.Call.ID })
	})
	return d, err
}

// hasRun reports whether an earlier attempt at this request released a call, and its result has come back.
func (c *conversation) hasRun(ctx context.Context, written dialect.Call) (bool, error) {
	i := slices.IndexFunc(c.attempted, func(r releasedCall) bool { return r.ID == written.ID })
	if i < 0 {
		return false, nil
	}
	running, err := c.gate.Running(ctx, c.attempted[i].Action)
	return !running, err
}

func (c *conversation) admitAll(ctx context.Context, calls []dialect.Call) (d decision, _ error) {
	if err := ctx.Err(); err != nil {
		return d, err // nothing is spent for an application that has gone
	}
	for _, written := range calls {
		r := c.offer.request(written)
		r.Token, r.Entrance, r.Reports = c.task.Token, entranceName, true
		v := c.admit(ctx, r, written.ID)
		if v.Allowed() {
			d.released = append(d.released, written)
			continue
		}
		why := c.offer.refusal(v)
		// With a task of its own, the application asks its user itself.
		if shown, whole := show(r.Call); v.Confirmable && whole && !c.obscured && c.caller.token == "" {
			d.askable, why = append(d.askable, heldCall{Call: written, Hold: v.Hold, shown: shown, reasons: v.Reasons}), needsConfirming
		}
		d.refused, d.verdicts = append(d.refused, dialect.Refusal{Call: written, Why: why}), append(d.verdicts, v)
	}
	return d, nil
}

// admit asks the gate about a call. One that an earlier attempt at this request
// released, and that has not come back, goes out again under the same action.
func (c *conversation) admit(ctx context.Context, r gate.Request, id string) (v call.Verdict) {
	digest, _ := canon.Hash([]any{r.Call.Tool, r.Call.Arguments}) // the gate refuses what has no hash
	if i := slices.IndexFunc(c.attempted, func(earlier releasedCall) bool { return earlier.Digest == digest }); i >= 0 {
		action := c.attempted[i].Action
		c.attempted = slices.Delete(c.attempted, i, i+1)
		if running, _ := c.gate.Running(ctx, action); running { // a failing ledger fails Admit too
			v = c.gate.Continue(ctx, r, action)
		}
	}
	if v.Decision == "" {
		v = c.gate.Admit(ctx, r)
	}
	if v.Allowed() {
		c.next.Released = append(c.next.Released, releasedCall{ID: id, Action: v.Action, Digest: digest})
	}
	return v
}
