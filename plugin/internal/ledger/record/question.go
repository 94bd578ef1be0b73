package record

import (
	"encoding/json"

	strict "github.com/go-json-experiment/json"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// What the policy can be asked.
const (
	AskCall     = "call"     // may this call run?
	AskResult   = "result"   // may the agent see this result?
	AskApproval = "approval" // may this person settle this held call?
)

// How much of what the agent read the gate has seen.
const (
	HistoryComplete = "complete"
	HistoryPartial  = "partial"
	HistoryUnseen   = "unseen"
)

// Question is the policy's input, but for what follows from the snapshot: the
// pinned tool and the schema's errors.
type Question struct {
	Ask string `json:"question"`
	// Name is the tool as the call named it.
	Name string `json:"name"`
	// Arguments is nil when a labelled case is judged on its tool alone.
	Arguments map[string]any `json:"arguments,omitzero"`
	// Live is the manifest hash of the definition that the server publishes
	// now, if the entrance watches it.
	Live      string     `json:"live,omitempty"`
	Task      *TaskFacts `json:"task,omitempty"`
	History   string     `json:"history"`
	Overrides Overrides  `json:"overrides"`
	// Explain asks for the evidence's explanation.
	Explain bool `json:"explain,omitempty"`

	// Approval is given when a person has settled this call.
	Approval *Settlement `json:"approval,omitempty"`
	// Approver is given for [AskApproval].
	Approver *Approver `json:"approver,omitempty"`
	// Result and Failed are given for [AskResult].
	Result any  `json:"result,omitempty"`
	Failed bool `json:"failed,omitempty"`
}

// TaskFacts is what the policy knows of a task without asking a builtin.
type TaskFacts struct {
	ID         string         `json:"id"`
	Principal  string         `json:"principal"`
	Attributes map[string]any `json:"attributes"`
	Turns      int            `json:"turns"`
	// Unreported counts the task's actions whose results have not come back.
	Unreported int  `json:"unreported,omitempty"`
	Frozen     bool `json:"frozen,omitempty"`
	// Connection says that the task stands for a client's connection, and has no words.
	Connection bool `json:"connection,omitempty"`
	// NotAllowed says that the task has allowed tools, and this is not one.
	NotAllowed bool `json:"not_allowed,omitempty"`
	// NotSelected says that the caller reports the model's choices, and this is not one.
	NotSelected bool `json:"not_selected,omitempty"`
	// Grants are those in force for the task's attribute "project".
	Grants []call.Grant `json:"grants,omitempty"`
}

// Overrides are the settings of a process that win over the bundle's.
type Overrides struct {
	Grounding string `json:"grounding,omitempty"`
	Matcher   string `json:"matcher,omitempty"`
	Strategy  string `json:"strategy,omitempty"`
	// Without is a rule or a fact of grounding that a measurement leaves out. No live gate sets it.
	Without string `json:"without,omitempty"`
}

// Settlement is a person's answer to a held call.
type Settlement struct {
	Approved bool   `json:"approved"`
	By       string `json:"by"`
	// Reasons are those that the person was shown.
	Reasons []call.Reason `json:"reasons"`
}

// Settle returns a person's answer to the call that d held. Its reasons have
// no rule, because gates of every age compare them by code, stage and message.
func (d *Decision) Settle(approved bool, by string) *Settlement {
	s := &Settlement{Approved: approved, By: by, Reasons: d.Reasons()}
	for i := range s.Reasons {
		s.Reasons[i].Rule = ""
	}
	return s
}

// Approver is someone who asks to settle a held call.
type Approver struct {
	Name string `json:"name"`
	By   string `json:"by"`
	// Claims are those of the identity provider's token, if there was one.
	Claims map[string]any `json:"claims,omitempty"`
}

// Outcome is the policy's answer.
type Outcome struct {
	Decision    call.Decision `json:"decision"`
	Reasons     []call.Reason `json:"reasons,omitempty"`
	Evidence    call.Evidence `json:"evidence,omitzero"`
	Suggestions []string      `json:"suggestions,omitempty"`
	// Grounding is the mode that applied: balanced, strict or off.
	Grounding string   `json:"grounding,omitempty"`
	Claims    []Demand `json:"claims,omitempty"`
	Freeze    bool     `json:"freeze,omitempty"`
	// Grants are those that the policy offers for a call that it holds.
	Grants []call.Grant `json:"grants,omitempty"`
}

// ParseOutcome reads the policy's answer.
func ParseOutcome(text []byte) (o Outcome, err error) {
	// Twice as fast. What it is too strict for is read below.
	if strict.Unmarshal(text, &o, strict.RejectUnknownMembers(true)) != nil {
		o = Outcome{}
		err = canon.Unmarshal(text, &o)
	}
	return o, err
}

// Demand is a claim on a budget, as the policy states it.
type Demand struct {
	Name string `json:"name"`
	// Scope says whose budget it is: equal scopes share one.
	Scope  any         `json:"scope,omitempty"`
	Amount json.Number `json:"amount"`
	Limit  json.Number `json:"limit"`
	// Window is a duration such as "24h". Without one, nothing is forgotten.
	Window string `json:"window,omitempty"`
}

// UnmarshalJSON keeps the numbers exact, whoever reads.
func (d *Demand) UnmarshalJSON(text []byte) error {
	type fields Demand
	return canon.Unmarshal(text, (*fields)(d))
}
