package gateway

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

const (
	// maxLookBack is how many of the assistant's messages, from the last, are looked for in the ledger.
	maxLookBack = 16
	// twinsWithin is for how long conversations that are alike in every message are told apart.
	twinsWithin = time.Hour
	// retryWithin is how soon a request must come again to be a retry.
	retryWithin = 15 * time.Minute
	forever     = 100 * 365 * 24 * time.Hour
)

// A conversation is one request's messages, and the task that they belong to.
type conversation struct {
	*Gateway
	caller   caller
	request  *dialect.Request
	prefixes []prefix
	offer    *offer
	reading  *reading

	// found is the bookmark of the latest reply that the request shows, which is
	// the message at anchor. exact says that all before it is as we saw it.
	found   bookmark
	anchor  int
	exact   bool
	receipt string // see [gate.Gate.TakeBookmark]
	// attempted are the calls that an earlier attempt at this very request released.
	attempted []releasedCall

	// task has only an ID and Turns until it is settled, and not even those until it is opened.
	task    gate.Standing
	settled bool
	// ownTurns are the turns of a task that the application keeps itself.
	ownTurns []string
	// pending are the messages that the task has yet to be given.
	pending []dialect.Message
	// unseen says that the model has read more than the task will hold.
	unseen bool
	// obscured says that the model's text could hide a question of ours, and put its own in that place.
	obscured bool
	// next is the bookmark that the reply will leave.
	next bookmark
}

// join finds the request's task, and what in the request is new to it.
func (c *conversation) join(ctx context.Context) error {
	// The application may write the first words of the reply itself.
	if all := c.request.Messages; len(all) > 0 && all[len(all)-1].Role == dialect.Assistant && len(all[len(all)-1].Calls) == 0 {
		c.request.Messages = all[:len(all)-1]
	}
	c.prefixes, c.anchor = prefixes(c.request), -1
	if err := c.tolerate(ctx, c.find(ctx)); err != nil {
		return err
	}
	c.takeUp()
	if c.caller.token != "" {
		id, turns, err := c.gate.Words(ctx, c.caller.token)
		c.task, c.ownTurns, c.settled = gate.Standing{ID: id, Token: c.caller.token}, turns, true
		if err := c.tolerate(ctx, err); err != nil {
			return err
		}
	}
	return c.tolerate(ctx, c.findAttempt(ctx))
}

// find looks for the latest reply of ours that the request shows.
func (c *conversation) find(ctx context.Context) error {
	looked := 0
	for i, m := range slices.Backward(c.request.Messages) {
		if m.Role != dialect.Assistant {
			continue
		}
		if looked++; looked > maxLookBack {
			break
		}
		if found, err := c.findReply(ctx, i, m); err != nil || found {
			return err
		}
	}
	if c.request.Previous == "" {
		return nil
	}
	b, err := c.take(ctx, c.byID(c.request.Previous))
	if b != nil {
		c.found, c.exact = *b, true
	}
	return err
}

func (c *conversation) findReply(ctx context.Context, i int, m dialect.Message) (bool, error) {
	text := dialect.Digest(m.Text)
	b, err := c.take(ctx, c.byHistory(c.prefixes[i], text, m.Calls))
	exact := b != nil
	switch {
	case b != nil || err != nil:
	case len(m.References) > 0:
		b, err = c.sole(ctx, c.byID(m.References[len(m.References)-1]), forever)
	case len(m.Calls) > 0: // some servers give every call the same id
		b, err = c.sole(ctx, c.byCall(m.Calls[0]), forever)
	default:
		b, err = c.take(ctx, c.byTurns(c.prefixes[i], text))
	}
	if b != nil {
		c.found, c.anchor, c.exact = *b, i, exact || b.Before == c.prefixes[i].String()
	}
	return b != nil, err
}

// takeUp goes on from what was found.
func (c *conversation) takeUp() {
	messages := c.request.Messages
	c.task = gate.Standing{ID: c.found.Task, Turns: c.found.Turns}
	c.next = bookmark{Partial: c.found.Partial, Said: c.found.Said, Withheld: c.found.Withheld}
	if c.pending = messages; c.found.Task != "" {
		c.pending = messages[c.anchor+1:]
	}

	first := c.anchor + 1
	if first == 0 && len(messages) > 0 && c.reading.isGreeting(messages[0]) {
		first = 1
	}
	c.unseen = c.request.Unseen || !c.exact && (c.anchor >= 0 || c.request.Previous != "") ||
		slices.ContainsFunc(messages[first:], func(m dialect.Message) bool { return m.Role == dialect.Assistant })
}

// findAttempt takes over from an earlier attempt at the same request, if that released calls.
func (c *conversation) findAttempt(ctx context.Context) error {
	var b *bookmark
	var err error
	switch {
	case c.found.Task != "" || c.caller.idempotencyKey != "":
		var all []*bookmark
		if all, err = c.all(ctx, c.byRequest(), forever); len(all) > 0 {
			b = all[0]
		}
	case c.caller.retrying: // without that word, it is another conversation that opens alike
		b, err = c.sole(ctx, c.byRequest(), retryWithin)
	}
	if b == nil || b.Task == "" {
		return err
	}
	if c.caller.token == "" {
		c.task = gate.Standing{ID: b.Task, Turns: b.Turns}
	}
	c.attempted, c.pending = b.Released, nil
	c.next.Partial, c.next.Withheld = b.Partial, b.Withheld
	if slices.ContainsFunc(c.request.Messages[c.anchor+1:], isUsers) {
		c.next.Said = ""
	}
	return nil
}

func isUsers(m dialect.Message) bool { return m.Role == dialect.User }

// settle makes c.task one that has just the turns which this conversation has
// had. spoken says that the user is about to add one.
func (c *conversation) settle(ctx context.Context, spoken bool) error {
	if c.task.ID == "" || c.caller.token != "" || c.settled && !c.task.Lapsed {
		return nil
	}
	now, err := c.gate.Standing(ctx, c.task.ID)
	switch {
	case errors.Is(err, gate.ErrNoTask) || err == nil && now.Forgotten:
		c.task, c.unseen, c.next.Partial = gate.Standing{}, true, false
		return nil
	case err == nil && (now.Turns != c.task.Turns || now.Lapsed && spoken):
		now, err = c.gate.Branch(ctx, now.ID, c.task.Turns, spoken)
	}
	if err == nil {
		c.task, c.settled = now, true
	}
	return err
}

// tolerate returns err, unless the gate only observes: then its own troubles stop nothing.
func (c *conversation) tolerate(ctx context.Context, err error) error {
	if err == nil || !c.reading.shadow {
		return err
	}
	c.log.WarnContext(ctx, "shadow mode: a conversation goes unrecorded", "why", err.Error())
	return nil
}
