package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Denies the opposite of what was asked.
found contains reason.tool("opposite", "deny", "the user asked for the opposite of this") if {
	facts.call.asked == "opposite"
	facts.call.effect == "write"
	not facts.call.unreadable
}
