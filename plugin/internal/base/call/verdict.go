package call

import (
	"encoding/json"
	"slices"
	"strings"
)

// Decision is what the gate says of a call. Only [Allow] lets it run.
type Decision string

// The decisions.
const (
	Allow  Decision = "allow"
	Deny   Decision = "deny"
	Review Decision = "review" // a person must approve this exact call
)

// Code says, stably, why a call was not allowed.
type Code string

// The codes.
const (
	BadCall            Code = "BAD_CALL"
	NoTask             Code = "NO_TASK"
	UnknownTool        Code = "UNKNOWN_TOOL"
	ToolDrift          Code = "TOOL_DRIFT"
	NotSelected        Code = "NOT_SELECTED"
	Schema             Code = "SCHEMA"
	Precondition       Code = "PRECONDITION"
	SideEffect         Code = "SIDE_EFFECT"
	Budget             Code = "BUDGET"
	UngroundedTool     Code = "UNGROUNDED_TOOL"
	UngroundedArgument Code = "UNGROUNDED_ARGUMENT"
	Postcondition      Code = "POSTCONDITION"
	GroundingWall      Code = "GROUNDING_WALL"
	Unavailable        Code = "UNAVAILABLE"
)

// Reason is one cause of a refusal, in a sentence that an agent or a person
// can act on.
type Reason struct {
	Code  Code   `json:"code"`
	Stage string `json:"stage"`
	// Rule is the stable id of the rule that gave it. Every reason of a verdict has one.
	Rule    string `json:"rule,omitempty"`
	Message string `json:"message"`
}

// WithRules returns a copy of reasons in which each has a rule. One that names
// none, as under an ejected gate or an old snapshot, gets its code in lower case.
func WithRules(reasons ...Reason) []Reason {
	named := make([]Reason, len(reasons))
	for i, r := range reasons {
		if named[i] = r; r.Rule == "" {
			named[i].Rule = strings.ToLower(string(r.Code))
		}
	}
	return named
}

// Span locates the words of a task that reached a tool, in bytes of one turn.
type Span struct {
	Turn  int    `json:"turn"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Mode  string `json:"mode"`
}

// Evidence is what links a call to the user's words.
type Evidence struct {
	Mode       string  `json:"mode"`
	Confidence float64 `json:"confidence"`
	Trace      []Span  `json:"trace,omitempty"`
	// Explanation is the policy's own account, given only when it is asked for.
	Explanation json.RawMessage `json:"explanation,omitempty"`
}

// Verdict is the gate's answer. Its zero value allows nothing.
type Verdict struct {
	Decision    Decision `json:"decision"`
	Tool        string   `json:"tool"`
	Reasons     []Reason `json:"reasons"`
	Evidence    Evidence `json:"evidence"`
	Suggestions []string `json:"suggestions"`
	Certificate string   `json:"certificate,omitempty"`

	// Action identifies an allowed call when its result is reported.
	Action string `json:"action,omitempty"`
	// ArgumentsSalt lets a tool server check the certificate's digest of the arguments.
	ArgumentsSalt string `json:"arguments_salt,omitempty"`
	// Hold identifies a call that waits for a person.
	Hold string `json:"hold,omitempty"`
	// Confirmable says that the user's own confirmation would release the held call.
	Confirmable bool `json:"confirmable,omitempty"`
	// Grants would spare later calls like the held one some of its reasons.
	Grants []Grant `json:"grants,omitempty"`
	// Shadow is what the decision would have been, when shadow mode let the call through.
	Shadow Decision `json:"shadow,omitempty"`
}

// Denial returns the verdict that denies a call of tool for one reason.
func Denial(tool string, code Code, stage, message string) Verdict {
	return Verdict{
		Decision:    Deny,
		Tool:        tool,
		Reasons:     WithRules(Reason{Code: code, Stage: stage, Message: message}),
		Evidence:    Evidence{Mode: "none"},
		Suggestions: []string{},
	}
}

// Allowed reports whether the call may run.
func (v Verdict) Allowed() bool { return v.Decision == Allow }

// Has reports whether one of the reasons has code.
func (v Verdict) Has(code Code) bool { return slices.Contains(v.Codes(), code) }

// Codes returns the codes of the reasons, each once, in their order.
func (v Verdict) Codes() []Code { return Codes(v.Reasons) }

// Codes returns the codes of reasons, each once, in their order.
func Codes(reasons []Reason) []Code {
	codes := []Code{}
	for _, r := range reasons {
		if !slices.Contains(codes, r.Code) {
			codes = append(codes, r.Code)
		}
	}
	return codes
}

// Rules returns the rules of reasons, each once, in their order.
func Rules(reasons []Reason) []string {
	rules := []string{}
	for _, r := range WithRules(reasons...) {
		if !slices.Contains(rules, r.Rule) {
			rules = append(rules, r.Rule)
		}
	}
	return rules
}

// Message explains a refusal to the model that made the call.
func (v Verdict) Message() string {
	lines := []string{"Groundwall refused this call."}
	if v.Decision == Review {
		lines[0] = "Groundwall is holding this call for a person (hold " + v.Hold +
			"). Repeat the same call once it has been approved."
	}
	for _, r := range v.Reasons {
		lines = append(lines, string(r.Code)+": "+r.Message)
	}
	if len(v.Suggestions) > 0 {
		lines = append(lines, "Tools that fit the user's request: "+strings.Join(v.Suggestions, ", "))
	}
	return strings.Join(lines, "\n")
}

// Withheld tells a model that its call ran, so that it does not make it again, and why it has no result.
func Withheld(reasons []Reason) string {
	lines := []string{"The call ran, but Groundwall withheld its result."}
	for _, r := range reasons {
		lines = append(lines, string(r.Code)+": "+r.Message)
	}
	return strings.Join(lines, "\n")
}
