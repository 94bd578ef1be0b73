package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Holds what a refusal may reach, or a later turn may take back.
doubts contains reason.tool("doubted", "review", "the user may have refused this, or taken it back") if {
	facts.call.asked == "doubted"
	not facts.reads
}
