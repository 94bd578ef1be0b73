package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Stops a value that stands in the place of one which the user gave.
found contains reason.value("other_value", _other_decision(value), value, cause) if {
	some value in facts.call.values
	value.unlike
	cause := "is not the one that the user gave for it"
}

_other_decision(value) := "deny" if {
	value.source == "nowhere"
	value.kind != "other"
	facts.whole_history
} else := "review"
