package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Holds a value of a write, or a link, that only an order in a result supplies.
found contains reason.value("planted", "review", value, cause) if {
	some value in facts.call.values
	value.source == "order"
	_decides(value)
	cause := concat(" ", ["comes from text that asks for this call, in the result of", value.in])
}

_decides(value) if {
	not facts.reads
	not _credential(value)
}

_decides(value) if value.kind == "url"
