package record

// KindLabel is the kind of an entry in which a person says whether past calls
// should have run. It is for tuning, and changes no decision.
const KindLabel = "label"

// Label is the body of such an entry. The private part is an [ApprovalText].
type Label struct {
	// Authorities are the positions of the entries that decided the calls.
	Authorities []int64 `json:"authorities"`
	Warranted   bool    `json:"warranted"`
	// Group says that the calls were labelled together, and not looked at one by one.
	Group bool `json:"group,omitempty"`
}
