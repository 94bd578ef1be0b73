package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// The limits of a task.
const (
	maxTurnBytes      = 1 << 20
	maxTurns          = 10_000
	maxPrincipalBytes = 1 << 10
	maxAttributeBytes = 64 << 10
	maxYear           = 9000 // so that the time of every turn can be written
	maxTaskTTL        = 366 * 24 * time.Hour
)

// Task is what the caller knows when the user first speaks.
type Task struct {
	Request   string
	Principal string
	// Attributes are JSON values that contracts read.
	Attributes map[string]any
	// AllowedTools, unless nil, are the only tools that the task may use.
	AllowedTools []string
	// Selected, unless nil, are the tools that the model has chosen.
	Selected []string
	// TTL is how long the task stays open. The default is the setting task_ttl.
	TTL time.Duration
	// Assistant is the message that Request answers, as the user saw it.
	Assistant string
	// Instructions are the operator's words to the model. They can supply values, and ask for no action.
	Instructions string
	// Now is the user's time, in their zone. The task's clock runs on from it.
	// The default is the gate's own time, in UTC.
	Now time.Time
}

// Opened is a new task. The token is for the agent; the rest stays with the caller.
type Opened struct {
	ID      string    `json:"id"`
	Token   string    `json:"token"`
	Salt    string    `json:"salt"`
	Expires time.Time `json:"expires"`
}

// Turn extends a task. Any of its parts may be absent, but not all.
type Turn struct {
	Request string `json:"request"`
	// Confirms names a held call that the user saw and confirmed.
	Confirms string `json:"confirms"`
	// Selected replaces the model's earlier choices.
	Selected []string `json:"selected"`
	// Assistant is the message that Request answers, as the user saw it. Given
	// alone, it waits for the next Request, unless a later message replaces it.
	Assistant string `json:"assistant,omitempty"`
}

// OpenTask records the user's words, and returns the token that links calls to them.
func (g *Gate) OpenTask(ctx context.Context, t Task) (Opened, error) {
	return g.openTask(ctx, t, false)
}

// OpenConnection opens a task for a client that never passes on its user's words.
// It keeps what the agent reads, and nothing is grounded in it.
func (g *Gate) OpenConnection(ctx context.Context, principal string, ttl time.Duration) (Opened, error) {
	return g.openTask(ctx, Task{Principal: principal, TTL: ttl}, true)
}

func (g *Gate) openTask(ctx context.Context, t Task, connection bool) (Opened, error) {
	ttl := cmp.Or(t.TTL, g.config.TaskTTL)
	attributes, err := canon.Encode(t.Attributes)
	switch {
	case err != nil:
		return Opened{}, invalidf("attributes: %v", err)
	case len(attributes) > maxAttributeBytes:
		return Opened{}, invalidf("the attributes are over the limit of %d KiB", maxAttributeBytes>>10)
	case ttl < 0 || ttl > maxTaskTTL:
		return Opened{}, invalidf("a task stays open for at most %v", maxTaskTTL)
	case t.Now.Year() > maxYear:
		return Opened{}, invalidf("now is after the year %d", maxYear)
	}
	if err := errors.Join(checkTurn(t.Request, t.Assistant), checkText("principal", t.Principal, maxPrincipalBytes),
		checkText("system prompt", t.Instructions, maxTurnBytes)); err != nil {
		return Opened{}, err
	}

	var salt cert.Salt
	_, _ = rand.Read(salt[:]) // it never fails
	opened := Opened{ID: newID(), Salt: salt.String(), Expires: g.hooks.Now().Add(ttl).UTC()}
	if _, err := g.append(ctx, nil, nil, entry{
		ledger.Draft{
			Kind: record.KindTask, Task: opened.ID, Streams: []string{record.TaskStream(opened.ID)},
			Body: record.Task{Expires: opened.Expires},
		},
		record.TaskText{
			Request: t.Request, Assistant: t.Assistant, Selected: t.Selected, Salt: opened.Salt, Now: t.Now,
			Principal: t.Principal, Attributes: t.Attributes, AllowedTools: t.AllowedTools, Instructions: t.Instructions,
			Connection: connection,
		},
	}); err != nil {
		return Opened{}, err
	}
	opened.Token, err = g.signToken(ctx, opened.ID, opened.Expires)
	return opened, err
}

// AddTurn records what the user said next, and what they confirmed.
func (g *Gate) AddTurn(ctx context.Context, id string, turn Turn) error {
	if turn.Request == "" && turn.Assistant == "" && turn.Confirms == "" && turn.Selected == nil {
		return invalidf("a turn needs a request, the assistant's message, a hold that it confirms, or the selected tools")
	}
	if err := checkTurn(turn.Request, turn.Assistant); err != nil {
		return err
	}
	if turn.Request == "" && turn.Confirms != "" {
		turn.Assistant = "" // the confirmation has answered it, so no later words may
	}
	spoken := turn.Request != "" || turn.Assistant != ""
	return g.changeTask(ctx, id, func(h *history, expect map[string]int64) (entries []entry, _ error) {
		if err := h.checkRoom(1, spoken); err != nil {
			return nil, err
		}
		if spoken || turn.Selected != nil {
			entries = append(entries, h.turnEntry(len(h.turns), turn))
		}
		if turn.Confirms == "" {
			return entries, nil
		}
		approval, err := g.approvalEntry(ctx, h, expect, turn.Confirms, Answer{
			Approver: record.Approver{Name: h.principal, By: record.ByUser}, Approve: true,
		})
		return append(entries, approval), err
	})
}

// checkRoom returns why the task cannot take more turns, or nil.
func (h *history) checkRoom(turns int, spoken bool) error {
	if len(h.turns)+turns > maxTurns || h.bytes > maxHistoryBytes && spoken {
		return fmt.Errorf("%w: the task is full, at %d turns or %d MiB", ErrNoTask, maxTurns, maxHistoryBytes>>20)
	}
	return nil
}

func (h *history) turnEntry(number int, turn Turn) entry {
	return entry{
		ledger.Draft{Kind: record.KindTask, Streams: []string{record.TaskStream(h.id)}, Body: record.Task{Turn: number, Expires: h.expires}},
		record.TaskText{Request: turn.Request, Assistant: turn.Assistant, Selected: turn.Selected},
	}
}

// EndTask withdraws a task, and with it every certificate that is not yet spent.
func (g *Gate) EndTask(ctx context.Context, id string) error {
	return g.changeTask(ctx, id, func(*history, map[string]int64) ([]entry, error) {
		return []entry{{Draft: ledger.Draft{
			Kind: record.KindRevocation, Streams: []string{record.TaskStream(id)}, Body: record.Revocation{Cause: "ended"},
		}}}, nil
	})
}

// changeTask commits the entries that change returns for an open task.
func (g *Gate) changeTask(ctx context.Context, id string, change func(*history, map[string]int64) ([]entry, error)) error {
	t, err := g.task(ctx, id)
	if err != nil {
		return err
	}
	t.behind.Store(true) // a refusal is never committed, so it must not rest on a cache
	return g.consistently(ctx, t, func(h *history, _ bool) error {
		if err := g.checkOpen(h); err != nil {
			return err
		}
		expect := map[string]int64{record.TaskStream(id): h.at.Task, record.Restores: g.restored.Load()}
		entries, err := change(h, expect)
		if err == nil {
			_, err = g.append(ctx, h, expect, entries...)
		}
		return err
	})
}

// checkOpen returns why a task takes no more calls, or nil.
func (g *Gate) checkOpen(h *history) error {
	switch {
	case h.ended:
		return fmt.Errorf("%w: the task has ended", ErrNoTask)
	case h.opened < g.restored.Load():
		return fmt.Errorf("%w: the task is void, because the ledger was restored from a backup", ErrNoTask)
	case !g.hooks.Now().Before(h.expires):
		return fmt.Errorf("%w: the task expired at %s", ErrNoTask, h.expires.Format(time.RFC3339))
	}
	return nil
}

func checkTurn(request, assistant string) error {
	return errors.Join(checkText("request", request, maxTurnBytes), checkText("assistant's message", assistant, maxTurnBytes))
}

func checkText(what, text string, limit int) error {
	if len(text) > limit {
		return invalidf("the %s is over the limit of %d KiB", what, limit>>10)
	}
	if !utf8.ValidString(text) {
		return invalidf("the %s is not valid UTF-8", what)
	}
	return nil
}
