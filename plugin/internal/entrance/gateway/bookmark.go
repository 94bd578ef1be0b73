package gateway

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
)

// maxNamedItems is how many of a reply's last items a later request can refer to.
const maxNamedItems = 200

// A bookmark is where a conversation stood when a reply left the gateway.
type bookmark struct {
	ID string `json:"id,omitempty"`
	// Task had that many Turns. A conversation that has needed no task has none.
	Task  string `json:"task,omitempty"`
	Turns int    `json:"turns,omitempty"`
	// Before is the digest of the messages that the reply answered.
	Before string `json:"before,omitempty"`
	// Partial says that the task has been told that it lacks some of the history.
	Partial bool `json:"partial,omitempty"`
	// Said is what the model has told the user since their last turn.
	Said string `json:"said,omitempty"`

	Released []releasedCall `json:"released,omitempty"`
	// Held are the calls about which the reply asks the user.
	Held []heldCall `json:"held,omitempty"`
	// Refused are the calls of the model's last try that were not released. It has yet to learn why.
	Refused []dialect.Refusal `json:"refused,omitempty"`
	// Withheld are all results so far that the model must not read. The application sends them each time.
	Withheld []withheldResult `json:"withheld,omitempty"`

	// Resume is the provider's name for the last try, and Own the items that the provider lacks.
	Resume string                     `json:"resume,omitempty"`
	Own    map[string]json.RawMessage `json:"own,omitempty"`
}

type releasedCall struct {
	ID     string `json:"id"`
	Action string `json:"action"`
	Digest string `json:"digest"`
}

type withheldResult struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
	Why    string `json:"why"`
}

// digest names a text. White space does not count, since clients trim and join texts.
func digest(text string) string { return fmt.Sprintf("%x", dialect.Digest(text)) }

// A prefix identifies the messages up to some point: all of them, and the user's alone.
type prefix struct{ whole, turns [sha256.Size]byte }

func (p prefix) String() string { return hex.EncodeToString(p.whole[:]) }

// prefixes returns the prefix before each message, and then that of them all.
func prefixes(r *dialect.Request) []prefix {
	all, start := make([]prefix, 1, len(r.Messages)+1), dialect.Digest(r.Previous)
	all[0] = prefix{start, start}
	for i, m := range r.Messages {
		p, text := all[i], dialect.Digest(m.Text)
		ids := strconv.FormatBool(m.Opaque) + m.CallID + callIDs(m.Calls) + strings.Join(m.References, ",")
		p.whole = sha256.Sum256(slices.Concat(p.whole[:], text[:], []byte{byte(m.Role)}, []byte(ids)))
		if m.Role == dialect.User {
			p.turns = sha256.Sum256(slices.Concat(p.turns[:], text[:]))
		}
		all = append(all, p)
	}
	return all
}

func callIDs(calls []dialect.Call) string {
	ids := make([]string, len(calls))
	for i, c := range calls {
		ids[i] = c.ID
	}
	return strings.Join(ids, ",")
}

// The names of a bookmark. Each is a way in which a later request can show the reply.

// byHistory is for a request that has every message.
func (c *conversation) byHistory(before prefix, text [sha256.Size]byte, calls []dialect.Call) string {
	return c.name("history", before.String(), fmt.Sprintf("%x %t", text, c.request.Stored), callIDs(calls))
}

// byTurns is for one that has left out the calls and their results.
func (c *conversation) byTurns(before prefix, text [sha256.Size]byte) string {
	return c.name("turns", fmt.Sprintf("%x %x", before.turns, text))
}

// byCall is for one that has been trimmed, but still has a call.
func (c *conversation) byCall(written dialect.Call) string {
	made, _ := written.Read()
	text, _ := json.Marshal(made)
	return c.name("call", written.ID, string(text))
}

// byID is for one that names the reply or an item of it.
func (c *conversation) byID(id string) string { return c.name("id", id) }

// byRequest is for the same request, sent again.
func (c *conversation) byRequest() string {
	if c.found.Task == "" {
		return c.name("opening", c.caller.idempotencyKey, c.last().String(), digest(c.request.Instructions))
	}
	return c.name("request", c.found.ID, c.last().String())
}

func (c *conversation) name(parts ...string) string {
	return c.caller.scope + "\x00" + strings.Join(parts, "\x00")
}

func (c *conversation) last() prefix { return c.prefixes[len(c.prefixes)-1] }

// leaveBookmark records a finished reply under all its names.
func (c *conversation) leaveBookmark(ctx context.Context, t *dialect.Transcript, end ending) error {
	b, text := c.next, t.Text.Sum()
	b.ID, b.Task, b.Turns, b.Before, b.Own = rand.Text(), c.task.ID, c.task.Turns, c.last().String(), t.Own
	names := []string{c.byHistory(c.last(), text, end.released)}
	if b.Task == "" {
		// Many conversations open alike, and one such bookmark serves them all.
		if earlier, err := c.gate.Bookmarks(ctx, names[0], twinsWithin); err != nil || len(earlier) > 0 && string(earlier[0]) == "{}" {
			return err
		}
		return c.gate.Bookmark(ctx, "", names, bookmark{})
	}

	// A user who agrees to a refusal has not agreed to the values that it quotes.
	said := t.Text.String()
	if len(b.Held) == 0 {
		said = strings.TrimSuffix(said, end.text)
	}
	if b.Said = joinSaid(b.Said, said); len(end.released) > 0 {
		names = append(names, c.byCall(end.released[0]), c.byRequest())
	} else {
		names = append(names, c.byTurns(c.last(), text))
	}
	if c.receipt != "" && c.found.Task != "" {
		names = append(names, c.receipt)
	}
	for _, id := range append(t.Items[max(0, len(t.Items)-maxNamedItems):], t.ID) {
		if id != "" {
			names = append(names, c.byID(id))
		}
	}
	return c.gate.Bookmark(ctx, b.Task, names, b)
}

func joinSaid(earlier, later string) string {
	return dialect.Tail(strings.TrimSpace(earlier + "\n\n" + strings.TrimSpace(later)))
}

// noteFailure records that a conversation's opening got no reply, so that its
// retry is not taken for that of another conversation which opens alike.
func (c *conversation) noteFailure(ctx context.Context) {
	if c.found.Task == "" && c.caller.idempotencyKey == "" && len(c.offer.live) > 0 {
		_ = c.gate.Bookmark(ctx, "", []string{c.byRequest()}, bookmark{}) // the application has an error already
	}
}

// take returns a bookmark that has a name, or nil.
func (c *conversation) take(ctx context.Context, name string) (b *bookmark, _ error) {
	text, receipt, err := c.gate.TakeBookmark(ctx, name, twinsWithin)
	if err != nil || len(text) == 0 {
		return nil, err
	}
	c.receipt = receipt
	return b, json.Unmarshal(text, &b)
}

// sole returns the latest bookmark that has a name, or nil if there is none or several tasks have one.
func (c *conversation) sole(ctx context.Context, name string, age time.Duration) (*bookmark, error) {
	all, err := c.all(ctx, name, age)
	if len(all) == 0 || slices.ContainsFunc(all, func(b *bookmark) bool { return b.Task != all[0].Task }) {
		return nil, err
	}
	return all[0], nil
}

func (c *conversation) all(ctx context.Context, name string, age time.Duration) ([]*bookmark, error) {
	texts, err := c.gate.Bookmarks(ctx, name, age)
	all := make([]*bookmark, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal(text, &all[i]); err != nil {
			return nil, err
		}
	}
	return all, err
}

// recall finds the items that the gateway wrote. A reference is short, so they count against the request's limit.
func (c *conversation) recall(ctx context.Context) dialect.Recall {
	room := c.config.MaxMessageBytes
	return func(id string) (json.RawMessage, error) {
		b, err := c.sole(ctx, c.byID(id), forever)
		switch {
		case err != nil:
			return nil, refuse(http.StatusServiceUnavailable, err)
		case b == nil:
			return nil, nil
		}
		if room -= len(b.Own[id]); room < 0 {
			return nil, refuse(http.StatusRequestEntityTooLarge, c.tooLarge())
		}
		return b.Own[id], nil
	}
}
