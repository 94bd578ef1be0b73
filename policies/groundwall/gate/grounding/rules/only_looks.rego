package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.exception
import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Stops a write where the user only asked to look. Finding out why a test fails may take running it,
# so that is held.
found contains reason.tool("only_looks", _look_decision, "the user only asked to look, and this makes changes") if {
	facts.call.asked == "look"
	facts.call.effect == "write"
	facts.call.for.prepares == 0
	not facts.call.unreadable
	not _look_waived
}

_look_waived if {
	exception.waives("only_looks")
	not facts.call.grave
}

_look_decision := "review" if {
	facts.call.runs
	not facts.call.grave
	not facts.strict
} else := "deny"
