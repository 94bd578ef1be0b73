package record

import (
	"crypto/sha256"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
)

// KindGrant is the kind of an entry that gives or revokes a grant.
const KindGrant = "grant"

// Grants is the stream of all such entries.
const Grants = "grants"

// GrantsStream has those of one project.
func GrantsStream(project string) string {
	return fmt.Sprintf("grants/%x", sha256.Sum256([]byte(project)))
}

// Grant is the body of such an entry. Like a snapshot it is policy, so it is
// neither erased nor archived away. The private part is an [ApprovalText].
type Grant struct {
	call.Grant
	Project string `json:"project"`
	Revoked bool   `json:"revoked,omitempty"`
}
