# METADATA
# description: What a person's answer does to a held call, and who may give one.
package groundwall.gate.approval

import data.groundwall.gate.finding
import data.groundwall.gate.rules

# METADATA
# description: The findings that remain once input.approval is taken into account.
# scope: document
settled(findings) := {found | some found in findings; not _waived(found)} if input.approval.approved

settled(findings) := {_refused(found) | some found in findings} if input.approval.approved == false

_refused(found) := finding.by("person_refused", finding.deny(found.code, found.stage, message)) if {
	message := concat("", ["a person refused this call: ", found.message])
}

# Whoever says yes to the call has given it the warrant that it lacked.
_waived(found) if {
	found.decision == "review"
	found.stage == "ground"
}

# Other doubts need an approver, who must have been shown them.
_waived(found) if {
	found.decision == "review"
	_is_approver
	{"code": found.code, "stage": found.stage, "message": found.message} in input.approval.reasons
}

_is_approver if input.approval.by != "user"

_is_approver if data.groundwall.settings.user_confirms == "any"

# METADATA
# description: Whether input.approver may settle the held call.
outcome := {
	"decision": finding.decision(rules.approver_findings),
	"reasons": finding.reasons(rules.approver_findings),
}
