package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.exception
import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# In strict mode, denies a tool where another fits the same words clearly better.
doubts contains reason.tool("outdone", "deny", concat(" ", [facts.call.better, "fits the user's words better"])) if {
	facts.strict
	facts.call.against.behind > data.groundwall.settings.sibling_margin
	not facts.call.unreadable
	not exception.waives("outdone")
}
