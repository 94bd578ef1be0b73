# METADATA
# description: |
#   The bundle's own Rego: the contract of the tool that is called, and the rules
#   that are shared by every tool. The loader has checked their names and shapes.
package groundwall.gate.rules

import data.groundwall.gate.finding

findings contains _deny("PRECONDITION", "contract", reason) if {
	input.arguments
	some reason in _denials
}

findings contains _review(reason) if {
	input.arguments
	some reason in _reviews
}

result_findings contains _deny("POSTCONDITION", "result", reason) if some reason in (_result_denials | freezes)

_denials contains reason if some reason in data.groundwall.contracts[input.tool.server][input.tool.name].deny

_denials contains reason if some reason in data.groundwall.shared.deny

_denials contains reason if {
	some name in data.groundwall.loaded.shared
	some reason in data.groundwall.shared[name].deny
}

_reviews contains reason if some reason in data.groundwall.contracts[input.tool.server][input.tool.name].review

_reviews contains reason if some reason in data.groundwall.shared.review

_reviews contains reason if {
	some name in data.groundwall.loaded.shared
	some reason in data.groundwall.shared[name].review
}

_result_denials contains reason if {
	some reason in data.groundwall.contracts[input.tool.server][input.tool.name].deny_result
}

_result_denials contains reason if some reason in data.groundwall.shared.deny_result

_result_denials contains reason if {
	some name in data.groundwall.loaded.shared
	some reason in data.groundwall.shared[name].deny_result
}

freezes contains reason if some reason in data.groundwall.contracts[input.tool.server][input.tool.name].freeze

freezes contains reason if some reason in data.groundwall.shared.freeze

freezes contains reason if {
	some name in data.groundwall.loaded.shared
	some reason in data.groundwall.shared[name].freeze
}

claims contains claim if some claim in data.groundwall.contracts[input.tool.server][input.tool.name].claims

claims contains claim if some claim in data.groundwall.shared.claims

claims contains claim if {
	some name in data.groundwall.loaded.shared
	some claim in data.groundwall.shared[name].claims
}

approver_findings contains _deny("PRECONDITION", "approval", reason) if some reason in data.groundwall.approvals.deny

# A reason is a sentence, or an object with a message and perhaps a code and a rule.
# Anything else counts as well: no shape of reason lets a call pass.
_deny(code, stage, reason) := finding.by(_rule(reason), finding.deny(_code(reason, code), stage, _message(reason)))

_review(reason) := finding.by(_rule(reason), found) if {
	found := finding.review(_code(reason, "PRECONDITION"), "contract", _message(reason))
}

_rule(reason) := reason.rule if {
	is_string(reason.rule)
	regex.match(`^[a-z][a-z0-9_.-]{0,63}$`, reason.rule)
} else := "bundle_rule"

_code(reason, usual) := reason.code if {
	reason.code in {"PRECONDITION", "SIDE_EFFECT", "BUDGET", "POSTCONDITION"}
} else := usual

_message(reason) := reason if {
	is_string(reason)
} else := reason.message if {
	is_string(reason.message)
} else := reason.msg if {
	is_string(reason.msg)
} else := sprintf("%v", [reason])
