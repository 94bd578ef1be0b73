package record

import "time"

// Task is the body of an entry that opens a task (Turn 0) or extends it.
type Task struct {
	Turn    int       `json:"turn"`
	Expires time.Time `json:"expires"`
	// From, in a task's first entry, makes it a branch that keeps Turn turns of another.
	From *Fork `json:"from,omitempty"`
}

// Fork names a task, and how much of its history a branch takes over.
type Fork struct {
	Task     string   `json:"task"`
	Position Position `json:"position"`
}

// TaskText is the private part of a task entry. Only the first entry of a
// task has Salt, Principal, Attributes, AllowedTools, Instructions, Now and Connection.
type TaskText struct {
	Request string `json:"request,omitempty"`
	// Assistant is what the assistant said. Request answers it, or without one the next turn does.
	Assistant    string         `json:"assistant,omitempty"`
	Selected     []string       `json:"selected,omitzero"`
	Salt         string         `json:"salt,omitempty"`
	Principal    string         `json:"principal,omitempty"`
	Attributes   map[string]any `json:"attributes,omitempty"`
	AllowedTools []string       `json:"allowed_tools,omitzero"`
	// Instructions are the operator's words to the model.
	Instructions string `json:"instructions,omitempty"`
	// Now is the user's time and zone when the task was opened.
	Now time.Time `json:"now,omitzero"`
	// Connection says that the task stands for a connection, and has no words.
	Connection bool `json:"connection,omitempty"`
}

// Revocation is the body of an entry that ends the entry's task.
type Revocation struct {
	Cause string `json:"cause"`
}

// The ways in which a held call is settled.
const (
	ByApprover    = "approver"    // someone with the approver's credential
	ByUser        = "user"        // the caller says that its user confirmed the call
	ByElicitation = "elicitation" // a trusted MCP client asked its user
)

// Approval is the body of an entry that settles a held call.
type Approval struct {
	Hold string `json:"hold"`
	// Authority is the position of the entry that held the call.
	Authority int64     `json:"authority"`
	Approved  bool      `json:"approved"`
	By        string    `json:"by"`
	Expires   time.Time `json:"expires"`
}

// ApprovalText is the private part of an approval.
type ApprovalText struct {
	Approver string `json:"approver"`
	Comment  string `json:"comment,omitempty"`
}
