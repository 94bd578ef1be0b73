package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.exception
import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Holds a write on an item that has none of the user's words, where another of its list has.
doubts contains reason.tool("other_item", "review", "the user's words describe another item, not this one") if {
	facts.call.against.misfit == 1
	not facts.reads
	not exception.waives("other_item")
}
