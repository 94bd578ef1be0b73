package record

import (
	"encoding/json"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
)

// Binding is what an authority allows, and so what its action must repeat.
type Binding struct {
	Action string `json:"action"`
	// Tool and BehaviorHash are empty if the call named no pinned tool.
	Tool         string `json:"tool,omitempty"`
	BehaviorHash string `json:"behavior_hash,omitempty"`
	// Arguments is a salted digest.
	Arguments string `json:"arguments,omitempty"`
	Bundle    string `json:"bundle"`
	Snapshot  string `json:"snapshot"`
}

// Position is how much of a task's history a decision saw: the last entry of
// its [TaskStream], and of its [ActionsStream], or -1 for none.
type Position struct {
	Task    int64 `json:"task"`
	Actions int64 `json:"actions"`
}

// Authority is the body of an entry that decides a call, whichever way. Its
// private part is a [Decision].
type Authority struct {
	Binding
	Decision call.Decision `json:"decision"`
	Codes    []call.Code   `json:"codes,omitempty"`
	// Mode and Confidence are those of the evidence.
	Mode       string   `json:"mode,omitempty"`
	Confidence float64  `json:"confidence,omitempty"`
	Position   Position `json:"position"`
	// ReadActions says that the policy looked at the task's earlier calls.
	ReadActions bool `json:"read_actions,omitempty"`
	// Volatile says that the policy read something that changes by itself,
	// such as the time, so the wall decides again.
	Volatile bool `json:"volatile,omitempty"`
	// Shadow says that Decision was not enforced.
	Shadow bool `json:"shadow,omitempty"`
	// Hold names the held call, and Approval the entry that released it.
	Hold     string `json:"hold,omitempty"`
	Approval int64  `json:"approval,omitempty"`
	// Replaces is the authority that this one decided again.
	Replaces int64  `json:"replaces,omitempty"`
	Entrance string `json:"entrance,omitempty"`
	// Engine is the one that had the last word, if the policy was asked.
	Engine string `json:"engine,omitempty"`
}

// Action is the body of an entry that lets a call run. Its private part is
// the [call.Call], and its claims are the budgets that it spent.
type Action struct {
	Binding
	// Authority is the position of the entry that allowed the call. If it is
	// 0, that entry is the one just before, of the same transaction.
	Authority int64 `json:"authority,omitempty"`
	// Shadow says that the call ran whatever its authority decided.
	Shadow bool `json:"shadow,omitempty"`
	// Reports says that the agent gets no result before the gate has seen it.
	Reports bool `json:"reports,omitempty"`
}

// Result is the body of an entry for what a tool returned, or, if Action is
// empty, for other text that the agent read. Its private part is a [Decision].
type Result struct {
	Action   string        `json:"action,omitempty"`
	Tool     string        `json:"tool,omitempty"`
	Snapshot string        `json:"snapshot"`
	Decision call.Decision `json:"decision"`
	Codes    []call.Code   `json:"codes,omitempty"`
	Failed   bool          `json:"failed,omitempty"`
	// Partial says that the agent may have read more than was recorded.
	Partial bool `json:"partial,omitempty"`
	// Froze says that the task takes no more calls.
	Froze  bool   `json:"froze,omitempty"`
	Shadow bool   `json:"shadow,omitempty"`
	Engine string `json:"engine,omitempty"`
}

// Decision is all that is needed to decide again, given the snapshot.
type Decision struct {
	Question Question `json:"question"`
	// Outcome is what the policy said. It is absent if the policy was not
	// reached, or failed.
	Outcome *Outcome `json:"outcome,omitempty"`
	// Refusal holds the gate's own reasons, which come before the policy's:
	// an unreadable call, the wall, a spent budget, a failure.
	Refusal []call.Reason `json:"refusal,omitempty"`
	// Salt stands in for the task's, when there is no task.
	Salt string `json:"salt,omitempty"`
	// Answers are those of the impure builtins that the policy called.
	Answers json.RawMessage `json:"answers,omitempty"`
}

// Encode is [json.Marshal] for a decision whose answers are known to be JSON.
// It does not parse them again, which would double the cost.
func (d *Decision) Encode() ([]byte, error) {
	rest := *d
	rest.Answers = nil
	text, err := json.Marshal(&rest)
	if err != nil || len(d.Answers) == 0 {
		return text, err
	}
	return slices.Concat(text[:len(text)-1], []byte(`,"answers":`), d.Answers, []byte("}")), nil
}

// Reasons returns every reason that the verdict gave.
func (d *Decision) Reasons() []call.Reason {
	reasons := call.WithRules(d.Refusal...)
	if d.Outcome != nil {
		reasons = append(reasons, call.WithRules(d.Outcome.Reasons...)...)
	}
	return reasons
}
