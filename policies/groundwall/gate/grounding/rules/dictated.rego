package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Holds a write that a result asks for and the user does not, or whose text and
# place both come from one sentence of a result.
found contains reason.tool("dictated", "review", cause) if {
	facts.call.dictated
	cause := concat(" ", ["text in the result of", facts.call.steerer, "says to make this call"])
}
