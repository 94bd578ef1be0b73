package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// prepare makes the request fit for the model. New results meet their
// postconditions now. Turns after them can wait, so that the first token does not.
func (c *conversation) prepare(ctx context.Context) error {
	messages, someRan := c.request.Messages, len(c.found.Released) > 0
	for _, m := range messages[:len(messages)-len(c.pending)] {
		if why := c.withheldBefore(m); why != "" {
			c.request.Withhold(m, why)
		}
	}
	urgent := len(c.pending)
	for urgent > 0 && c.pending[urgent-1].Role != dialect.Result {
		urgent--
	}
	if urgent > 0 {
		if err := c.tolerate(ctx, c.give(ctx, urgent)); err != nil {
			return err
		}
	}

	if c.request.Previous != "" {
		return c.resume(ctx)
	}
	// Some calls of the last reply ran and some did not, and the model has yet to hear of those.
	if someRan && len(c.found.Refused) > 0 && c.anchor < len(messages)-1 && messages[len(messages)-1].Role == dialect.Result {
		c.request.Tell(nil, c.found.Refused)
	}
	return nil
}

// resume has the provider go on from the last try of a reply, which may not be the one whose id the application has.
func (c *conversation) resume(ctx context.Context) (err error) {
	previous := &c.found
	if c.anchor >= 0 {
		previous, err = c.sole(ctx, c.byID(c.request.Previous), forever)
	}
	if previous != nil && previous.Resume != "" {
		c.request.Resume(previous.Resume, previous.Refused)
	}
	return c.tolerate(ctx, err)
}

// withheldBefore returns what stands in the place of a result that was withheld, or "".
func (c *conversation) withheldBefore(m dialect.Message) string {
	var alike withheldResult
	for _, w := range c.next.Withheld {
		if m.Role != dialect.Result || w.ID != m.CallID {
			continue
		}
		if alike = w; w.Digest == digest(m.Text) {
			return w.Why
		}
	}
	if c.exact || alike.Why == "" { // some servers give every call the same id
		return ""
	}
	alike.Digest = digest(m.Text) // the application has cut it short
	c.next.Withheld = append(c.next.Withheld, alike)
	return alike.Why
}

// catchUp gives the task all that it lacks, and opens it if need be.
func (c *conversation) catchUp(ctx context.Context) error {
	if err := c.give(ctx, len(c.pending)); err != nil || !c.unseen || c.next.Partial {
		return err
	}
	c.next.Partial = true
	return c.gate.Observe(ctx, c.task.Token, gate.Observation{Source: "history that the gateway did not see", Partial: true})
}

// give gives the task the first n pending messages.
func (c *conversation) give(ctx context.Context, n int) error {
	messages := c.pending[:n]
	if err := c.settle(ctx, slices.ContainsFunc(c.pending, isUsers)); err != nil {
		return err
	}
	c.pending = c.pending[n:]

	var turns []gate.Turn // they are committed together, before whatever was read after them
	calls := map[string]dialect.Call{}
	if c.anchor >= 0 {
		index(calls, c.request.Messages[c.anchor].Calls)
	}
	for _, m := range messages {
		var pasted string
		c.unseen = c.unseen || m.Opaque && m.Role == dialect.User
		switch m.Role {
		case dialect.Assistant:
			c.next.Said = joinSaid(c.next.Said, m.Text)
			index(calls, m.Calls)
			continue
		case dialect.User:
			var words string
			if words, pasted = c.divide(m.Text); words != "" {
				turns, c.next.Said = append(turns, gate.Turn{Request: words, Assistant: c.next.Said}), ""
			}
			if pasted == "" {
				continue
			}
		}
		err := c.addTurns(ctx, turns)
		if turns = nil; err == nil && pasted != "" {
			err = c.gate.Observe(ctx, c.task.Token, gate.Observation{Source: "the user's message", Value: pasted})
		} else if err == nil {
			err = c.report(ctx, m, calls[m.CallID])
		}
		if err != nil {
			return err
		}
	}
	return c.addTurns(ctx, turns)
}

func index(byID map[string]dialect.Call, calls []dialect.Call) {
	for _, made := range calls {
		byID[made.ID] = made
	}
}

// divide tells the user's own words in a message from what the application put beside them.
func (c *conversation) divide(text string) (words, pasted string) {
	if c.caller.token == "" {
		return c.reading.divide(text)
	}
	for _, turn := range c.ownTurns {
		text = strings.Replace(text, turn, "", 1)
	}
	return "", strings.TrimSpace(text)
}

// addTurns opens the task if it is not open, even without a turn.
func (c *conversation) addTurns(ctx context.Context, turns []gate.Turn) error {
	if c.task.ID == "" {
		t := gate.Task{Principal: c.caller.principal, Attributes: c.caller.attributes, Instructions: c.request.Instructions, Now: c.caller.now}
		if len(turns) > 0 {
			t.Request, t.Assistant, turns = turns[0].Request, turns[0].Assistant, turns[1:]
		}
		opened, err := c.gate.OpenTask(ctx, t)
		if err != nil {
			return err
		}
		c.task, c.settled = gate.Standing{ID: opened.ID, Token: opened.Token, Turns: 1}, true
	}
	err := c.gate.AddTurns(ctx, c.task.ID, c.task.Turns, turns)
	if errors.Is(err, gate.ErrMoved) { // another ending of the same conversation came first
		if c.task, err = c.gate.Branch(ctx, c.task.ID, c.task.Turns, true); err == nil {
			err = c.gate.AddTurns(ctx, c.task.ID, c.task.Turns, turns)
		}
	}
	c.task.Turns += len(turns)
	return err
}

// report puts a result to its postconditions, and withholds it from the model if it fails them.
func (c *conversation) report(ctx context.Context, m dialect.Message, written dialect.Call) error {
	r := gate.Result{Value: m.Text, Failed: m.Failed, Partial: m.Opaque}
	if value, err := canon.Compact(json.RawMessage(m.Text)); err == nil && m.Text != "" {
		r.Value = value
	}
	if i := slices.IndexFunc(c.found.Released, func(released releasedCall) bool { return released.ID == m.CallID }); i >= 0 {
		r.Action = c.found.Released[i].Action
		c.found.Released = slices.Delete(c.found.Released, i, i+1) // the next with the same id is another call
	}
	v := c.gate.Report(ctx, c.task.Token, c.offer.request(written).Call, r)
	if v.Allowed() {
		return nil
	}
	if first := v.Reasons[0]; first.Code == call.Unavailable && first.Stage == "gate" {
		return errors.New(first.Message) // nothing is decided, so the application may try again
	}
	why := call.Withheld(v.Reasons)
	c.next.Withheld = append(c.next.Withheld, withheldResult{ID: m.CallID, Digest: digest(m.Text), Why: why})
	c.request.Withhold(m, why)
	return nil
}
