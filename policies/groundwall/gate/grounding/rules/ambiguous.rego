package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Holds an amount that can be read two ways, such as 1.000 euros.
found contains reason.value("ambiguous", "review", value, "can be read in two ways as the user wrote it") if {
	not facts.reads
	some value in facts.call.values
	value.ambiguous
}
