package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Holds a call whose arguments do more than was asked.
doubts contains reason.tool("exceeds", "review", "the user did not ask for all that this call does") if {
	facts.call.asked == "exceeds"
}
