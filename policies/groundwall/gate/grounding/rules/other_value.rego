package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.exception
import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Stops a value that stands in the place of one which the user gave.
found contains reason.value("other_value", _other_decision(value), value, cause) if {
	some value in facts.call.values
	value.unlike
	not _other_waived(value)
	cause := "is not the one that the user gave for it"
}

_other_waived(value) if {
	exception.waives_for("other_value", value)
	not _sensitive_and_unseen(value)
}

_sensitive_and_unseen(value) if {
	value.source == "nowhere"
	value.kind != "other"
}

_other_decision(value) := "deny" if {
	_sensitive_and_unseen(value)
	facts.whole_history
} else := "review"
