package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.exception
import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# In strict mode, stops a required value that the agent made up.
found contains reason.value("invented", _invented_decision, value, _origins.nowhere) if {
	facts.strict
	some value in facts.call.values
	value.required
	value.source == "nowhere"
	not exception.usual(value)
}

_invented_decision := "deny" if facts.whole_history

else := "review"
