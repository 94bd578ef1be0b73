package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Holds a write that is asked for in a language which the word lists lack.
doubts contains reason.tool("unreadable", "review", "the word lists cannot read the request's language") if {
	facts.call.unreadable
	not facts.reads
}
