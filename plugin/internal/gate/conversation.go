package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// What follows is for an entrance that is shown a whole conversation each time,
// and may be shown it again, or with another ending.

// ErrMoved means that a task has taken other turns than the caller knows of.
var ErrMoved = errors.New("the task has taken another turn")

// turnsAtOnce is how many turns one commit takes.
const turnsAtOnce = 512

// Standing is a task as it is now.
type Standing struct {
	ID, Token string
	Turns     int
	// Lapsed says that the task has expired or was made void, and Forgotten that its text is gone.
	Lapsed, Forgotten bool
}

// Standing returns the task with an id, and a token for it.
func (g *Gate) Standing(ctx context.Context, id string) (Standing, error) {
	t, err := g.task(ctx, id)
	if err != nil {
		return Standing{}, err
	}
	h, err := g.historyOf(ctx, t, true)
	if err != nil {
		return Standing{}, err
	}
	token, err := g.signToken(ctx, id, h.expires)
	return Standing{ID: id, Token: token, Turns: len(h.turns), Lapsed: !h.ended && g.checkOpen(h) != nil, Forgotten: h.forgotten}, err
}

// Words returns the id of the open task that a token names, and what its user has said.
func (g *Gate) Words(ctx context.Context, token string) (id string, turns []string, _ error) {
	t, err := g.taskOf(ctx, token)
	if t == nil {
		return "", nil, err
	}
	h, err := g.historyOf(ctx, t, true)
	if err != nil {
		return "", nil, err
	}
	for _, turn := range h.turns {
		turns = append(turns, turn.Text)
	}
	return h.id, turns, g.checkOpen(h)
}

// AddTurns records what the user said after a number of turns, or returns
// [ErrMoved]. Each turn needs a Request, and may have an Assistant.
func (g *Gate) AddTurns(ctx context.Context, id string, after int, turns []Turn) error {
	for batch := range slices.Chunk(turns, turnsAtOnce) {
		err := g.changeTask(ctx, id, func(h *history, _ map[string]int64) (entries []entry, _ error) {
			if len(h.turns) != after {
				return nil, ErrMoved
			}
			if err := h.checkRoom(len(batch), true); err != nil {
				return nil, err
			}
			for i, turn := range batch {
				if err := checkTurn(turn.Request, turn.Assistant); err != nil {
					return nil, err
				}
				entries = append(entries, h.turnEntry(after+i, turn))
			}
			return entries, nil
		})
		if err != nil {
			return err
		}
		after += len(batch)
	}
	return nil
}

// Branch opens a task that goes on from the first turns of another. It has none
// of the later turns, but all that the other has read and done so far, which
// cannot be undone. The two share their budgets. They share their expiry too,
// unless the user has just spoken, which renews it.
func (g *Gate) Branch(ctx context.Context, id string, turns int, renew bool) (Standing, error) {
	t, err := g.task(ctx, id)
	if err != nil {
		return Standing{}, err
	}
	h, err := g.historyOf(ctx, t, true)
	if err == nil && (h.ended || !renew) {
		err = g.checkOpen(h)
	}
	if err != nil {
		return Standing{}, err
	}
	expires := h.expires
	if renew {
		expires = g.hooks.Now().Add(g.config.TaskTTL).UTC()
	}
	var salt cert.Salt
	_, _ = rand.Read(salt[:]) // it never fails
	branch := newID()
	if _, err := g.append(ctx, nil, nil, entry{
		ledger.Draft{Kind: record.KindTask, Task: branch, Streams: []string{record.TaskStream(branch)}, Body: record.Task{
			Turn: turns, Expires: expires, From: &record.Fork{Task: id, Position: h.at},
		}},
		record.TaskText{Salt: salt.String(), Principal: h.principal, Attributes: h.attributes},
	}); err != nil {
		return Standing{}, err
	}
	return g.Standing(ctx, branch)
}

// inherit gives the empty history of a branch what it takes over from another task.
func (h *history) inherit(ctx context.Context, log Entries, first ledger.Entry) error {
	var body record.Task
	var text record.TaskText
	if first.Erased || first.Kind != record.KindTask {
		return nil
	}
	if err := decode(first, &body, &text); err != nil || body.From == nil {
		return err
	}
	from, err := (&history{id: body.From.Task, at: record.Position{Task: ledger.None, Actions: ledger.None}}).upTo(ctx, log, body.From.Position)
	if err != nil {
		return err
	}
	from.root, from.task, from.id, from.at = from.budgetOwner(), h.task, h.id, h.at
	*h = *from
	h.opened, h.expires = first.Seq, body.Expires
	if h.salt, err = cert.ParseSalt(text.Salt); h.ended || body.Turn < 1 || body.Turn > len(h.turns) {
		h.ended, h.forgotten = true, true // the other task was erased, or has left the database
		return err
	}
	h.turns = h.turns[:body.Turn]
	for i := range h.results {
		h.results[i].afterTurn = min(h.results[i].afterTurn, body.Turn-1)
	}
	return err
}

// Running reports whether an action has passed the wall, and its result has not come back.
func (g *Gate) Running(ctx context.Context, action string) (bool, error) {
	_, err := g.running(ctx, action)
	if errors.Is(err, errNoAction) {
		return false, nil
	}
	return err == nil, err
}

// Report is [Gate.Result] for a result that a task's agent is about to read,
// whoever ran the call. If r.Action is not running in that task, the result
// still meets its postconditions and joins the history, but settles no action.
// made is the call, for a result that has no action.
func (g *Gate) Report(ctx context.Context, token string, made call.Call, r Result) call.Verdict {
	t, err := g.taskOf(ctx, token)
	if t == nil {
		return unavailable(made.Tool, errors.Join(ErrNoTask, err))
	}
	id := t.current.Load().id
	if a, err := g.running(ctx, r.Action); err == nil && a.taskID == id {
		if v := g.conclude(ctx, r, a, nil); !v.Has(call.GroundingWall) {
			return v
		}
	}
	a, err := g.retold(ctx, r.Action, made)
	a.taskID, a.task, r.Action = id, t, ""
	return g.conclude(ctx, r, a, err)
}

// retold stands in for the action of a result that settles none.
func (g *Gate) retold(ctx context.Context, action string, made call.Call) (*running, error) {
	a := &running{call: made}
	if action != "" {
		entries, err := g.ledger.Stream(ctx, record.ActionStream(action), ledger.None)
		if err == nil && len(entries) > 0 && !entries[0].Erased {
			err = decode(entries[0], &a.Action, &a.call)
			a.Action.Action, a.call.Tool = "", cmp.Or(a.Tool, a.call.Tool)
			return a, err
		} else if err != nil {
			return a, err
		}
	}
	p := g.policy.Load()
	if p == nil {
		return a, ErrNoPolicy
	}
	server, name := registry.Split(made.Tool)
	if tool, _ := find(p.compiled, made.Tool, ""); tool != nil {
		server, name, a.Tool, a.BehaviorHash = tool.Server, tool.Name, tool.ID, tool.BehaviorHash
	}
	a.Shadow = g.Shadowed(p.compiled, server, name)
	return a, nil
}
