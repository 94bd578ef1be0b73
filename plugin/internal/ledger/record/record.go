// Package record defines what the gate writes into the ledger. The gate and
// the auditor share these types, and stored entries stay readable for good: a
// field may be added, but never renamed or given another meaning.
//
// Each entry has a body, which is hashed into the Merkle tree and holds none
// of the user's words or values, and may have a private part, which lies
// beside the leaf and can be erased.
package record

// The kinds of entry.
const (
	KindKey        = "key"
	KindSnapshot   = "snapshot"
	KindTask       = "task"
	KindAuthority  = "authority"
	KindApproval   = "approval"
	KindAction     = "action"
	KindResult     = "result"
	KindRevocation = "revocation"
	KindErasure    = "erasure"
)

// A stream is a named subsequence of the log. A commit can demand that a
// stream still ends where the committer last saw it end, and every condition
// of the gate is of that form.
const (
	// Restores has an entry for each restored backup. Tasks, approvals and
	// certificates older than its last entry are void.
	Restores = "restores"
	// Holds has each authority that first held a call for review.
	Holds = "holds"
)

// SnapshotStream has the snapshots of a named bundle; the last is in force.
func SnapshotStream(bundle string) string { return "snapshot/" + bundle }

// TaskStream has a task's turns, the results that it read, and its end.
func TaskStream(task string) string { return "task/" + task }

// ActionsStream has the actions taken for a task.
func ActionsStream(task string) string { return "actions/" + task }

// ActionStream has one action and then its result. A certificate is spent
// when the stream of its action is not empty.
func ActionStream(action string) string { return "action/" + action }

// HoldStream has the life of one held call: the authority that held it, the
// approval, and the action that spent the approval.
func HoldStream(hold string) string { return "hold/" + hold }

// Claim asks for part of a budget. It is granted if Amount and the amounts
// granted under Key in the last Window seconds (ever, if 0) sum to at most Limit.
// Retention takes all claims under one key to have the same window.
type Claim struct {
	Key    string `json:"key"`
	Amount string `json:"amount"`
	Limit  string `json:"limit"`
	Window int64  `json:"window,omitempty"`
	// PerTask says that only the entry's task claims under Key, so that the budget ends with it.
	PerTask bool `json:"per_task,omitempty"`
}

// Snapshot is the body of an entry that puts a policy in force. The private
// part is the frozen policy, whose SHA-256 is Hash.
type Snapshot struct {
	Bundle   string `json:"bundle"`
	Hash     string `json:"hash"`
	Registry string `json:"registry"`
	Revision string `json:"revision,omitempty"`
	// Sequence is the publisher's count, which only a rollback may lower.
	Sequence int64 `json:"sequence,omitempty"`
	// Mark is the highest sequence that the bundle has had.
	Mark int64 `json:"mark,omitempty"`
	// Rollback is the stated reason for going back to a lower sequence.
	Rollback string `json:"rollback,omitempty"`
}
