package gate

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

var errNoAction = errors.New("no call is running under that action")

// running is an action whose result has not been reported.
type running struct {
	record.Action
	seq    int64
	call   call.Call
	taskID string
	task   *task
}

func (g *Gate) running(ctx context.Context, action string) (*running, error) {
	if !isID(action) {
		return nil, errNoAction
	}
	e, err := g.ledger.Last(ctx, record.ActionStream(action))
	switch {
	case errors.Is(err, ledger.ErrNotFound):
		return nil, fmt.Errorf("%w: it never passed the wall", errNoAction)
	case err != nil:
		return nil, err
	case e.Kind != record.KindAction:
		return nil, fmt.Errorf("%w: its result is already reported", errNoAction)
	case e.Erased:
		return nil, fmt.Errorf("%w: it was erased", errNoAction)
	}
	a := &running{seq: e.Seq, taskID: e.Task}
	if err := decode(e, &a.Action, &a.call); err != nil {
		return nil, err
	}
	a.call.Tool = cmp.Or(a.Tool, a.call.Tool)
	if e.Task != "" {
		a.task, err = g.task(ctx, e.Task)
	}
	return a, err
}

// Continue lets a running action go on, when its protocol repeats the call to
// bring more input. It spends nothing, and records only a refusal.
func (g *Gate) Continue(ctx context.Context, r Request, action string) call.Verdict {
	return g.try(ctx, "redeem", r, func(t *trial) error {
		a, err := g.running(ctx, action)
		if err != nil && !errors.Is(err, errNoAction) {
			return err
		}
		h := t.history
		if h != nil { // success commits nothing, so no commit would show that the cache is behind
			if h, err = g.historyOf(ctx, h.task, true); err != nil {
				return err
			}
		}
		switch {
		case len(t.decision.Refusal) > 0:
		case a == nil || a.taskID != t.taskID() || !sameCall(a.call, t):
			t.refuseAtWall("not_running", "the call does not repeat one that is running")
		case h != nil && (g.checkOpen(h) != nil || h.frozen):
			t.refuseAtWall("task_not_open", "the task has ended or is frozen")
		case t.tool == nil || t.tool.BehaviorHash != a.BehaviorHash || r.Live != "" && r.Live != t.tool.ManifestHash:
			t.refuse(call.ToolDrift, "identity", "tool_changed", "the tool has changed since the call began")
		default:
			t.authority.Decision, t.authority.Action = call.Allow, action
			return nil
		}
		if t.authority.Shadow {
			t.authority.Action = action
		}
		return t.commit(ctx, t.authorityEntry())
	})
}

func sameCall(made call.Call, t *trial) bool {
	return made.Tool == cmp.Or(t.authority.Tool, t.decision.Question.Name) &&
		reflect.DeepEqual(made.Arguments, t.decision.Question.Arguments)
}

// ActionOf returns the action that a certificate names, or "". It checks
// nothing: the id is only a name, and grants nothing.
func ActionOf(certificate string) string {
	_, rest, _ := strings.Cut(certificate, ".")
	payload, _, _ := strings.Cut(rest, ".")
	text, _ := base64.RawURLEncoding.DecodeString(payload)
	var c cert.Certificate
	_ = json.Unmarshal(text, &c)
	return c.Action
}
