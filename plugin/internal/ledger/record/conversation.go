package record

import (
	"cmp"
	"time"
)

// A Conversation reads the task entries of one task, in order, as the user's turns.
type Conversation struct {
	// When the task was opened: by the ledger's clock, and by the user's.
	opened, now time.Time
	// unanswered is the assistant's latest message, until a turn answers it.
	unanswered string
}

// Turn is what the user said, with the message that it answers and its time.
type Turn struct {
	Text, Assistant string
	Time            time.Time
}

// Add takes an entry's time and text. It returns the turn that the entry is, if it is one.
func (c *Conversation) Add(at time.Time, text TaskText) (_ Turn, ok bool) {
	first := c.opened.IsZero()
	if first {
		c.opened, c.now = at, at.UTC()
		if _, offset := text.Now.Zone(); !text.Now.IsZero() {
			c.now = text.Now.In(time.FixedZone("", offset)) // never this machine's zone, with its changes of clock
		}
	}
	c.unanswered = cmp.Or(text.Assistant, c.unanswered)
	if !first && text.Request == "" {
		return Turn{}, false
	}
	turn := Turn{Text: text.Request, Assistant: c.unanswered, Time: c.now.Add(at.Sub(c.opened))}
	c.unanswered = ""
	return turn, true
}
