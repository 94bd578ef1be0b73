package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// A trial is one attempt to take a call through the gate, on one snapshot and
// one state of the task's history. It starts as a denial.
type trial struct {
	gate    *Gate
	now     time.Time
	policy  *policy
	history *history       // nil without a task
	tool    *registry.Tool // nil unless the call names a pinned tool
	salt    cert.Salt
	// argumentsSalt follows from salt, and keys the digest of the arguments.
	argumentsSalt cert.Salt

	authority record.Authority
	decision  record.Decision
	claims    []claim
	// expect is where the streams that the trial has read must still end.
	expect map[string]int64

	cached                 bool // the history may lack what other gates have added
	reports                bool // see [Request.Reports]
	opensHold, confirmable bool
	receipt                ledger.Receipt // of the first entry committed
	certificate            string
}

// newTrial reads a request. noTask is why its token is no good, if it has one.
func (g *Gate) newTrial(r Request, h *history, noTask error) (*trial, error) {
	p := g.policy.Load()
	if p == nil {
		return nil, ErrNoPolicy
	}
	t := &trial{
		gate: g, now: g.hooks.Now(), policy: p, history: h, reports: r.Reports,
		receipt: ledger.Receipt{Seq: ledger.None},
		expect:  map[string]int64{record.SnapshotStream(p.Bundle): p.seq, record.Restores: g.restored.Load()},
		authority: record.Authority{
			Binding:  record.Binding{Action: newID(), Bundle: p.Bundle, Snapshot: p.Hash},
			Decision: call.Deny,
			Position: record.Position{Task: ledger.None, Actions: ledger.None},
			Entrance: r.Entrance,
		},
	}
	var err error
	t.tool, err = find(p.compiled, r.Call.Tool, r.Live)
	readable := r.Unreadable == nil && !errors.Is(err, registry.ErrAmbiguous)
	t.decision.Question = g.question(r, t.tool, p, h)

	server, name := registry.Split(r.Call.Tool)
	if t.tool != nil {
		server, name = t.tool.Server, t.tool.Name
		t.authority.Tool, t.authority.BehaviorHash = t.tool.ID, t.tool.BehaviorHash
	}
	t.authority.Shadow = readable && g.Shadowed(p.compiled, server, name)
	if h != nil {
		t.salt, t.authority.Position = h.salt, h.at
		t.expect[record.TaskStream(h.id)] = h.at.Task
		noTask = g.checkOpen(h)
	} else {
		_, _ = rand.Read(t.salt[:]) // it never fails
		t.decision.Salt = t.salt.String()
	}

	switch unreadable := errors.Join(r.Unreadable, t.digestArguments()); {
	case unreadable != nil:
		t.refuse(call.BadCall, "read", "bad_call", unreadable.Error())
	case errors.Is(noTask, ErrNoTask):
		t.refuse(call.NoTask, "task", "task_not_open", noTask.Error())
	default:
		t.fail(errors.Join(noTask, r.Unavailable, g.checkPolicy(p)))
	}
	return t, nil
}

func (t *trial) digestArguments() (err error) {
	t.argumentsSalt = t.salt.Arguments()
	t.authority.Arguments, err = cert.ArgumentsDigest(t.argumentsSalt, t.decision.Question.Arguments)
	return err
}

// question states a call for the policy.
func (g *Gate) question(r Request, tool *registry.Tool, p *policy, h *history) record.Question {
	q := record.Question{
		Ask:       record.AskCall,
		Name:      r.Call.Tool,
		Arguments: r.Call.Arguments,
		Live:      r.Live,
		History:   record.HistoryUnseen,
		Overrides: record.Overrides{Grounding: g.config.Grounding, Matcher: g.config.Matcher},
		Explain:   r.Explain,
	}
	if q.Arguments == nil {
		q.Arguments = map[string]any{}
	}
	if h != nil {
		q.Task = h.facts(p.compiled.Registry, tool)
		if !r.Blind {
			q.History = h.seen(h.at.Actions)
		}
	}
	return q
}

// ask puts the trial's question to the policy.
func (t *trial) ask(ctx context.Context) {
	read := t.gate.ask(ctx, t.policy, t.history, &t.decision)
	t.authority.Volatile, t.authority.ReadActions, t.authority.Engine = read.volatile, read.actions, read.engine
	if read.actions {
		t.expectActions()
	}
	t.authority.Decision, t.claims = call.Deny, nil
	if outcome := t.decision.Outcome; outcome != nil {
		t.authority.Decision = outcome.Decision
		t.authority.Mode, t.authority.Confidence = outcome.Evidence.Mode, outcome.Evidence.Confidence
		t.claim(outcome.Claims)
		if t.cached && outcome.Grounding != "off" && t.decision.Question.History == record.HistoryComplete {
			t.expectActions() // another gate may have run a call whose result is missing
		}
	}
}

func (t *trial) expectActions() {
	if t.history != nil {
		t.expect[record.ActionsStream(t.history.id)] = t.history.at.Actions
	}
}

func (t *trial) allowed() bool { return t.authority.Decision == call.Allow }

// refuse denies the call for a reason of the gate's own.
func (t *trial) refuse(code call.Code, stage, rule, message string) {
	t.authority.Decision, t.authority.Hold, t.opensHold, t.claims = call.Deny, "", false, nil
	t.decision.Refusal = append(t.decision.Refusal, call.Reason{Code: code, Stage: stage, Rule: rule, Message: message})
}

// fail denies the call if err is not nil, and reports whether it did.
func (t *trial) fail(err error) bool {
	if err != nil {
		t.refuse(call.Unavailable, "gate", "unavailable", err.Error())
	}
	return err != nil
}

func (t *trial) taskID() string {
	if t.history == nil {
		return ""
	}
	return t.history.id
}

func (t *trial) verdict() call.Verdict {
	v := call.Verdict{
		Decision:    t.authority.Decision,
		Tool:        t.decision.Question.Name,
		Reasons:     t.decision.Reasons(),
		Evidence:    call.Evidence{Mode: "none"},
		Suggestions: []string{},
		Certificate: t.certificate,
	}
	if t.tool != nil {
		v.Tool = t.tool.ID
	}
	if o := t.decision.Outcome; o != nil {
		v.Evidence, v.Suggestions = o.Evidence, append(v.Suggestions, o.Suggestions...)
	}
	switch {
	case t.authority.Shadow:
		letThrough(&v)
		v.Action = t.authority.Action
	case v.Decision == call.Allow:
		v.Action, v.ArgumentsSalt = t.authority.Action, t.argumentsSalt.String()
	case v.Decision == call.Review:
		v.Hold, v.Confirmable = t.authority.Hold, t.confirmable
		v.Grants = t.decision.Outcome.Grants
	}
	return v
}
