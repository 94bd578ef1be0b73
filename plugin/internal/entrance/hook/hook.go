// Package hook is the gate's entrance for coding agents, which run a command
// at each prompt, tool call, result and reply.
//
// The hook is the caller and the executor: a prompt opens or extends the
// session's task, a call is admitted, and its result is reported. Each event is
// a process of its own, so what links them lies in files; see [session].
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// Gate is the part of [gate.Gate] that a hook uses. A [Remote] is one too.
type Gate interface {
	OpenTask(context.Context, gate.Task) (gate.Opened, error)
	AddTurn(ctx context.Context, id string, turn gate.Turn) error
	Admit(context.Context, gate.Request) call.Verdict
	Result(context.Context, gate.Result) call.Verdict
	Observe(ctx context.Context, token string, o gate.Observation) error
}

// A Hook serves events.
type Hook struct {
	Gate  Gate
	State string
	// Principal and Attributes are those of each task, which also gets the
	// attributes "agent" and "project".
	Principal  string
	Attributes map[string]any
	// AlwaysHold keeps a call under review from the agent's own prompt.
	AlwaysHold bool
	// LedgerFlags are what a person's commands need to reach the same ledger.
	LedgerFlags []string
}

// Serve answers an event. After an error, the agent must be told to block.
func (h *Hook) Serve(ctx context.Context, e *Event) (Reply, error) {
	s, err := openSession(h.State, e.agent.Name, e.Session)
	if err != nil {
		return nil, err
	}
	switch e.kind {
	case prompted:
		return nil, h.prompt(ctx, s, e)
	case started:
		if s.Task.ID != "" || e.Source == "startup" || e.Source == "clear" {
			return nil, nil
		}
		s.Task.Inherits = true // it is a fork, or older than the hook
		return nil, s.save()
	case answered:
		return nil, h.answer(ctx, s, e)
	case calling:
		return h.judge(ctx, s, e)
	default:
		return h.record(ctx, s, e), nil
	}
}

func (h *Hook) prompt(ctx context.Context, s *session, e *Event) error {
	users, others := e.words()
	if users != "" || others == "" {
		if err := h.addTurn(ctx, s, e, cmp.Or(users, " ")); err != nil { // a prompt may be only a picture
			return err
		}
	}
	if others == "" || s.Task.Token == "" {
		return nil
	}
	return h.Gate.Observe(ctx, s.Task.Token, gate.Observation{Source: "prompt", Value: others})
}

// answer records the assistant's reply, for the next prompt to answer.
func (h *Hook) answer(ctx context.Context, s *session, e *Event) error {
	if s.Task.ID == "" || e.Subagent != "" {
		return nil
	}
	// Even an empty reply takes the place of an earlier one.
	return h.Gate.AddTurn(ctx, s.Task.ID, gate.Turn{Assistant: cmp.Or(e.LastMessage, e.PromptResponse, " ")})
}

func (h *Hook) addTurn(ctx context.Context, s *session, e *Event, words string) error {
	continued := s.Task.ID != ""
	if continued {
		if err := h.Gate.AddTurn(ctx, s.Task.ID, gate.Turn{Request: words}); !errors.Is(err, gate.ErrNoTask) {
			return err
		}
	}
	s.Task.Project = cmp.Or(os.Getenv(e.agent.projectVariable), e.Folder)
	attributes := map[string]any{"agent": e.agent.Name, "project": s.Task.Project}
	maps.Copy(attributes, h.Attributes)
	opened, err := h.Gate.OpenTask(ctx, gate.Task{Request: words, Principal: h.Principal, Attributes: attributes, Now: time.Now()})
	if err != nil {
		return err
	}
	if continued || s.Task.Inherits { // the agent remembers what it read before
		if err := h.Gate.Observe(ctx, opened.Token, gate.Observation{Source: "earlier task", Partial: true}); err != nil {
			return err
		}
	}
	s.Task.ID, s.Task.Token = opened.ID, opened.Token
	return s.save()
}

func (h *Hook) admit(ctx context.Context, s *session, e *Event, folder string) call.Verdict {
	r := gate.Request{Token: s.Task.Token, Entrance: "hook", Reports: e.agent.yieldsAfter == 0}
	r.Call, r.Unreadable = e.call(folder)
	v := h.Gate.Admit(ctx, r)
	if _, builtin := e.toolName(); builtin && v.Decision == call.Deny && v.Has(call.UnknownTool) {
		r.Call = call.Call{Tool: standIn, Arguments: map[string]any{"tool": e.Tool, "input": r.Call.Arguments}}
		if instead := h.Gate.Admit(ctx, r); !instead.Has(call.UnknownTool) {
			return instead
		}
	}
	return v
}

func (h *Hook) judge(ctx context.Context, s *session, e *Event) (Reply, error) {
	switch v := h.admit(ctx, s, e, e.Folder); {
	case v.Allowed() && v.Action == "": // shadow mode, with the ledger away
		return nil, nil
	case v.Allowed():
		return nil, s.put(e, pending{Action: v.Action})
	case v.Decision != call.Review:
		return e.permission("deny", v.Message()), nil
	case v.Confirmable && !h.AlwaysHold && slices.Contains(e.agent.asksIn, e.PermissionMode):
		return e.permission("ask", question(v)+h.offer(s, v)), s.put(e, pending{AskedIn: e.Folder})
	default:
		return e.permission("deny", v.Message()+"\nAsk the user to run, in a terminal of their own: "+h.typed("approvals", "approve", v.Hold)+h.offer(s, v)), nil
	}
}

// offer returns a line that says how not to be asked again, or "".
func (h *Hook) offer(s *session, v call.Verdict) string {
	if len(v.Grants) == 0 || s.Task.Project == "" {
		return ""
	}
	return "\nTo allow this in the project from now on, the user can run: " + h.GrantCommand(s.Task.Project, v.Grants)
}

// record reports a result. What cannot be recorded is withheld.
func (h *Hook) record(ctx context.Context, s *session, e *Event) Reply {
	const withheld = "The tool ran, but Groundwall withheld its result. Do not repeat the call."
	value, isError := e.result()
	p, err := s.take(e)
	if err == nil && p.AskedIn != "" {
		p.Action, err = h.confirm(ctx, s, e, p.AskedIn)
	}
	switch {
	case p.Action != "":
		partial := e.agent.yieldsAfter > 0 && e.Tool == "Bash" && time.Since(p.Since) >= e.agent.yieldsAfter
		if v := h.Gate.Result(ctx, gate.Result{Action: p.Action, Value: value, Failed: isError, Partial: partial}); !v.Allowed() {
			return e.withhold(explain(withheld, v))
		}
	case err == nil && s.Task.Token != "": // another hook changed the call, or we were installed while it ran
		err = h.Gate.Observe(ctx, s.Task.Token, gate.Observation{Source: e.Tool, Value: value})
	}
	if err != nil {
		return e.withhold(withheld + "\n" + err.Error())
	}
	return nil
}

// confirm returns the action of a call that has run after the agent's own prompt.
//
// An agent does not say how its user answered a prompt, but a call that ran
// was confirmed. Only now can the approval and the action be recorded.
func (h *Hook) confirm(ctx context.Context, s *session, e *Event, folder string) (string, error) {
	v := h.admit(ctx, s, e, folder) // the first hold may have lapsed while the prompt was open
	if v.Decision == call.Review {
		if err := h.Gate.AddTurn(ctx, s.Task.ID, gate.Turn{Confirms: v.Hold}); err != nil {
			return "", fmt.Errorf("record the user's confirmation: %w", err)
		}
		v = h.admit(ctx, s, e, folder)
	}
	if !v.Allowed() {
		return "", errors.New(explain("The call that the user confirmed is no longer allowed.", v))
	}
	return v.Action, nil
}

// question is for the user, who sees the call beside it.
func question(v call.Verdict) string {
	lines := []string{"Groundwall asks you to confirm this call."}
	for _, r := range v.Reasons {
		lines = append(lines, string(r.Code)+": "+r.Cause())
	}
	return strings.Join(lines, "\n")
}

// explain is for the model.
func explain(heading string, v call.Verdict) string {
	lines := []string{heading}
	for _, r := range v.Reasons {
		lines = append(lines, string(r.Code)+": "+r.Message)
	}
	return strings.Join(lines, "\n")
}
