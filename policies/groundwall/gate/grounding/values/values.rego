# METADATA
# description: Where did each of the call's values come from, and is that good enough?
package groundwall.gate.grounding.values

import data.groundwall.gate.finding
import data.groundwall.gate.grounding.facts

# METADATA
# description: The host lists the values that the user did not give. Each needs a reason to pass.
findings contains _finding(value) if {
	some value in facts.call.values
	not _accepted(value)
}

_accepted(value) if {
	not value.source in {"refused", "corrected", "order"}
	not value.unlike
	not _invented(value)
	_harmless(value)
}

# A fixed pipeline has no business making up a required value.
_invented(value) if {
	facts.strict
	value.required
	value.source == "nowhere"
}

_harmless(value) if value.kind == "other"

# A read gives nothing away, unless it takes data to an address of its own.
_harmless(value) if {
	facts.call.effect == "read"
	not _leaks(value)
}

_harmless(value) if {
	value.source in data.groundwall.settings.sources[value.kind]
	facts.whole_history
	not _loose_and_grave(value)
}

_leaks(value) if {
	value.carries
	value.source == "nowhere"
}

_leaks(value) if {
	value.kind == "url"
	value.source == "nowhere"
	_may_be_steered
}

_may_be_steered if facts.call.orders

_may_be_steered if not facts.whole_history

_loose_and_grave(value) if {
	facts.call.grave
	value.kind in {"id", "path"}
	value.source in {"prose", "nowhere"}
}

_loose_and_grave(value) if {
	input.tool.risk == "high"
	value.kind == "path"
	value.source in {"prose", "nowhere"}
	not facts.call.workspace
}

_finding(value) := finding.deny("UNGROUNDED_ARGUMENT", "ground", _message(value)) if {
	_contradicted(value)
} else := finding.review("UNGROUNDED_ARGUMENT", "ground", _message(value))

_contradicted(value) if value.source in {"refused", "corrected"}

_contradicted(value) if {
	value.source == "nowhere"
	facts.whole_history
	_no_excuse(value)
}

_no_excuse(_) if facts.strict

_no_excuse(value) if {
	value.unlike
	value.kind != "other"
}

_message(value) := concat("", [_subject(value), " ", _origin(value), _despite(value)])

_subject(value) := concat("", ["an address in the argument \"", value.argument, "\""]) if {
	value.kind == "quoted_address"
} else := concat("", ["the value of the argument \"", value.argument, "\""])

_origin(value) := origin if {
	origin := concat(" ", [_in_results[value.source], value.in])
} else := object.get(_elsewhere, value.source, "has no known source")

_in_results := {
	"field": "comes from a field in the result of",
	"delegated": "comes from the text of a source that the user named, read by",
	"prose": "comes only from prose in the result of",
	"order": "comes from text that asks for this call, in the result of",
}

_elsewhere := {
	"task": "is one that the user gave for another action",
	"nowhere": "is neither in the user's request nor in any result that the gate has seen",
	"derived": "was worked out by the agent",
	"refused": "is one that the user ruled out",
	"corrected": "is one that the user has since corrected",
}

_despite(value) := ", and the user gave another" if {
	value.unlike
} else := ", and the gate has not seen all that the agent read" if {
	not facts.whole_history
} else := ""
