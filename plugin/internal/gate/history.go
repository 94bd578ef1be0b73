package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// maxHistoryBytes is how much of a task grounding reads. Later results are
// recorded but not read, which makes the history partial.
const maxHistoryBytes = 64 << 20

// history is a task up to one position in the ledger. It never changes: a
// longer one shares its slices, and only appends to them.
type history struct {
	task   *task
	id     string
	root   string // for a branch, the task from which it first stems
	at     record.Position
	opened int64
	// bytes is the size of its entries' private parts, and held about what it keeps in memory.
	bytes, held int

	salt              cert.Salt
	principal         string
	expires           time.Time
	allowed, selected []string
	conversation      record.Conversation
	attributes        map[string]any
	instructions      string
	turns             []ground.Turn
	contextHash       string
	lastTurn          int64

	results  []result
	actions  []action
	outcomes []outcome
	// unheard are the actions whose results the agent may have read, and the gate has not.
	unheard []action

	connection, ended, forgotten, frozen, partial bool
}

// result says where a result lies. Its text stays in the ledger; see [analysis].
type result struct {
	seq              int64
	salt             evidence.Salt
	bytes, afterTurn int
}

type action struct {
	id  string
	seq int64
	call.Call
}

type outcome struct {
	action string
	failed bool
}

// extended returns h with all that the ledger has added since.
func (h *history) extended(ctx context.Context, log Entries) (*history, error) {
	return h.upTo(ctx, log, record.Position{Task: math.MaxInt64, Actions: math.MaxInt64})
}

// upTo is [history.extended] as far as a position.
func (h *history) upTo(ctx context.Context, log Entries, end record.Position) (*history, error) {
	// Results are read first, so that none is seen without its action.
	entries, err := log.Stream(ctx, record.TaskStream(h.id), h.at.Task)
	if err != nil {
		return nil, err
	}
	actions, err := log.Stream(ctx, record.ActionsStream(h.id), h.at.Actions)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e ledger.Entry) bool { return e.Seq > end.Task })
	actions = slices.DeleteFunc(actions, func(e ledger.Entry) bool { return e.Seq > end.Actions })
	next := *h
	if h.at.Task == ledger.None && len(entries) > 0 {
		if err := next.inherit(ctx, log, entries[0]); err != nil {
			return nil, err
		}
	}
	for _, e := range append(entries, actions...) {
		if err := next.apply(e); err != nil {
			return nil, err
		}
	}
	if len(next.outcomes) > len(h.outcomes) {
		next.hear(next.outcomes[len(h.outcomes):])
	}
	if turns := next.turns; len(turns) > len(h.turns) {
		texts := make([]string, len(turns))
		for i, turn := range turns {
			texts[i] = turn.Text
		}
		next.contextHash, err = cert.ContextHash(next.salt, next.principal, texts)
	}
	return &next, err
}

// hear takes the actions that have these outcomes off the unheard ones.
func (h *history) hear(outcomes []outcome) {
	reported := make(map[string]bool, len(outcomes))
	for _, o := range outcomes {
		reported[o.action] = true
	}
	h.unheard = slices.DeleteFunc(slices.Clone(h.unheard), func(a action) bool { return reported[a.id] })
}

func (h *history) apply(e ledger.Entry) error {
	if e.Kind == record.KindAction {
		h.at.Actions = e.Seq
	} else {
		h.at.Task = e.Seq
	}
	h.bytes += len(e.Private)
	h.held += entryOverhead
	switch {
	case h.ended:
		return nil
	case e.Erased:
	case e.Kind == record.KindTask:
		return h.applyTurn(e)
	case e.Kind == record.KindResult:
		return h.applyResult(e)
	case e.Kind == record.KindAction:
		var body record.Action
		var made call.Call
		err := decode(e, &body, &made)
		made.Tool = cmp.Or(body.Tool, made.Tool)
		h.held += sizeOf(made.Arguments)
		a := action{body.Action, e.Seq, made}
		if h.actions = append(h.actions, a); !body.Reports {
			h.unheard = append(h.unheard, a)
		}
		return err
	}
	// A revocation or an erasure ends the task, and so does a kind of entry
	// that this version does not know.
	*h = history{task: h.task, id: h.id, at: h.at, salt: h.salt, ended: true, forgotten: e.Erased || e.Kind == record.KindErasure}
	return nil
}

func (h *history) applyTurn(e ledger.Entry) (err error) {
	var body record.Task
	var text record.TaskText
	if err := decode(e, &body, &text); err != nil {
		return err
	}
	h.held += len(e.Private)
	if len(h.turns) == 0 {
		h.opened, h.expires, h.connection = e.Seq, body.Expires, text.Connection
		h.principal, h.allowed, h.attributes = text.Principal, text.AllowedTools, text.Attributes
		h.instructions = text.Instructions
		h.salt, err = cert.ParseSalt(text.Salt)
	}
	if turn, ok := h.conversation.Add(e.Time, text); ok {
		h.turns, h.lastTurn = append(h.turns, ground.Turn(turn)), e.Seq
	}
	if text.Selected != nil {
		h.selected = text.Selected
	}
	return err
}

func (h *history) applyResult(e ledger.Entry) error {
	var body record.Result
	if err := json.Unmarshal(e.Body, &body); err != nil {
		return fmt.Errorf("ledger entry %d: %w", e.Seq, err)
	}
	if body.Action != "" {
		h.outcomes = append(h.outcomes, outcome{body.Action, body.Failed})
	}
	h.frozen = h.frozen || body.Froze
	h.partial = h.partial || body.Partial || h.bytes > maxHistoryBytes
	if h.bytes > maxHistoryBytes {
		return nil
	}
	h.results = append(h.results, result{e.Seq, e.Salt, len(e.Private), len(h.turns) - 1})
	if h.partial || len(e.Private) < 2*MaxResultValues { // too short to hold that many, with their commas
		return nil
	}
	_, whole, err := readResult(e)
	h.partial = !whole
	return err
}

// readResult returns the result in an entry, as far as [MaxResultValues], and whether that is all of it.
func readResult(e ledger.Entry) (_ ground.Result, whole bool, _ error) {
	var body record.Result
	text := json.RawMessage("null")
	private := record.Decision{Question: record.Question{Result: &text}}
	if err := decode(e, &body, &private); err != nil {
		return ground.Result{}, false, err
	}
	value, whole, _ := canon.Expand(text, MaxResultValues) // what fails is not whole
	return ground.Result{Tool: body.Tool, Arguments: private.Question.Arguments, Value: value, Failed: body.Failed}, whole, nil
}

// decode reads an entry's body and its private part.
func decode(e ledger.Entry, body, private any) error {
	if err := errors.Join(json.Unmarshal(e.Body, body), canon.Unmarshal(e.Private, private)); err != nil {
		return fmt.Errorf("ledger entry %d: %w", e.Seq, err)
	}
	return nil
}

// facts returns what the policy is told of the task, for a call of tool.
func (h *history) facts(tools *registry.Registry, tool *registry.Tool) *record.TaskFacts {
	excludes := func(names []string) bool {
		return tool != nil && names != nil && !slices.ContainsFunc(names, func(name string) bool {
			named, _ := tools.Lookup(name)
			return named != nil && named.ID == tool.ID
		})
	}
	facts := &record.TaskFacts{
		ID:          h.budgetOwner(),
		Principal:   h.principal,
		Attributes:  h.attributes,
		Turns:       len(h.turns),
		Unreported:  len(h.actions) - len(h.outcomes),
		Frozen:      h.frozen,
		Connection:  h.connection,
		NotAllowed:  excludes(h.allowed),
		NotSelected: excludes(h.selected),
	}
	if facts.Attributes == nil {
		facts.Attributes = map[string]any{}
	}
	return facts
}

// budgetOwner is the task as the policy knows it. Branches go by one id, so that they share its budgets.
func (h *history) budgetOwner() string {
	if h == nil {
		return ""
	}
	return cmp.Or(h.root, h.id)
}

// given returns what the caller has said beside the user's turns, as a source of values.
func (h *history) given() map[string]any {
	if h.instructions == "" {
		return h.attributes
	}
	return map[string]any{"attributes": h.attributes, "instructions": h.instructions}
}

// seen says how much the gate has seen of what the agent can have read, from
// the actions up to a position.
func (h *history) seen(actions int64) string {
	if h.partial || len(h.unheard) > 0 && h.unheard[0].seq <= actions {
		return record.HistoryPartial
	}
	return record.HistoryComplete
}

// earlier returns the task's actions, with the tags that their tools have now.
func (h *history) earlier(tools *registry.Registry) []builtin.EarlierCall {
	outcomes := make(map[string]string, len(h.outcomes))
	for _, o := range h.outcomes {
		outcomes[o.action] = "ok"
		if o.failed {
			outcomes[o.action] = "failed"
		}
	}
	calls := make([]builtin.EarlierCall, len(h.actions))
	for i, a := range h.actions {
		calls[i] = builtin.EarlierCall{Tool: a.Tool, Tags: []string{}, Arguments: a.Arguments, Outcome: cmp.Or(outcomes[a.id], "unknown")}
		if tool, err := tools.Lookup(a.Tool); err == nil && tool.Review.Tags != nil {
			calls[i].Tags = tool.Review.Tags
		}
	}
	return calls
}
