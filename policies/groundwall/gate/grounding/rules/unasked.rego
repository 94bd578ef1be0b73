package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.exception
import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Holds a grave action that the user did not name themselves.
doubts contains reason.tool("unasked", "review", "the user did not name this grave action") if {
	facts.call.grave
	facts.call.asked in {"other", "unclear", "elsewhere", "delegated", "implied"}
	not _within_a_request
	not _in_other_words
}

doubts contains reason.tool("unasked", "review", "the user did not ask for this action") if {
	facts.call.asked in {"unclear", "other"}
	facts.call.against.unasked > 0
	not facts.call.grave
	not facts.call.unreadable
	not exception.waives("unasked")
}

# A source can be followed only if the gate has seen all of it.
doubts contains reason.tool("unasked", "review", "only a source that the gate has not seen whole asks for this") if {
	facts.call.asked == "delegated"
	not facts.whole_history
}

_within_a_request if {
	facts.call.asked == "implied"
	facts.call.for.loose + facts.call.for.agreed > 0
}

# Even with a waiver, a grave action needs a request of the user's own that may mean it.
_in_other_words if {
	exception.waives("unasked")
	facts.call.asked in {"implied", "elsewhere"}
}
