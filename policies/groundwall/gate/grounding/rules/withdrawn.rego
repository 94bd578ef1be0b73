package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Denies what the user took back, or declined when it was proposed.
found contains reason.tool("withdrawn", "deny", "the user has withdrawn or declined this") if {
	facts.call.asked == "withdrawn"
}
